"""The matrices and vectors of CuPy and PyTorch on the GPU."""

import importlib.util
import warnings

from harness import WithGpu
from test_python import PACKAGE, PackageTest

if (PACKAGE / "cholfact").exists():
    import cholfact
    import numpy as np
    from numpy.testing import assert_allclose, assert_array_equal
    from scipy import sparse


class Arrays:
    """A subclass has the module's name, and says how it makes and reads arrays and streams."""

    def setUp(self):
        super().setUp()
        if importlib.util.find_spec(self.name) is None:
            self.skipTest(f"{self.name} is not installed")
        self.module = importlib.import_module(self.name)
        self.enterContext(warnings.catch_warnings(action="ignore", category=UserWarning))

    def test_matrices_and_vectors_go_in_and_come_out(self):
        inverse = np.linalg.inv(self.A.toarray())
        for A in self.A, self.A.tocsr(), sparse.tril(self.A, format="csr"), self.A.tocoo():
            factor = cholfact.cholesky(self.matrix(A))
            self.assertTrue(factor.statistics().gpu_used)
            for b in self.b, self.b[:, 0], np.asfortranarray(self.b):
                self.assert_solves(self.fetch(factor(self.send(b))), self.A, b)
            assert_allclose(self.fetch(factor.inverse_diagonal()), inverse.diagonal())
            expected = np.where(A.toarray() != 0, inverse, 0)
            found = np.where(A.toarray() != 0, self.fetch_matrix(factor.selected_inverse()), 0)
            assert_allclose(found, expected, atol=1e-10)
            for scale, given in (2, self.matrix(2 * A)), (3, self.send(3 * A.data)), (4, 4 * A):
                factor.refactor(given)
                self.assert_solves(self.fetch(factor(self.send(self.b))), scale * self.A, self.b)
            factor.refactor(self.matrix(sparse.identity(self.n, format=A.format)), 1)
            assert_allclose(factor(self.b), self.b / 2)

    def test_out_other_types_and_other_systems(self):
        factor = cholfact.cholesky(self.A, accel="on")
        for b in self.b, self.b[:, 0]:
            own = self.send(b)
            self.assertIs(factor.solve(own, out=own), own)
            assert_array_equal(self.fetch(own), factor(b))
        for b in self.b.astype(np.float32), self.b * (1 + 2j):
            assert_array_equal(self.fetch(factor(self.send(b))), factor(b))
        assert_array_equal(self.fetch(factor.solve_L(self.send(self.b))), factor.solve_L(self.b))
        with self.assertRaisesRegex(TypeError, "out must"):
            factor.solve(self.send(self.b), out=self.b.copy())
        with self.assertRaisesRegex(ValueError, "not symmetric"):
            factor.refactor(self.matrix(self.A + sparse.tril(self.A, -1)))

    def test_work_follows_the_callers_stream(self):
        factor = cholfact.cholesky(self.A, accel="on")
        values, b = self.send(self.A.data), self.send(self.b[:, 0])
        with self.side_stream():
            busy = self.send(np.eye(4096))
            factor.refactor(values * 2 * (busy @ busy @ busy)[0, 0])
            x = factor.solve(b * 2 * (busy @ busy @ busy)[0, 0]) + 0
            self.assert_solves(self.fetch(x), self.A, self.b[:, 0])

    def test_a_batch_gives_arrays_of_the_same_kind(self):
        batch = cholfact.Batch(cholfact.analyze(self.matrix(self.A)), 3)
        batch.refactor(self.send(np.outer([1, 2, 3], self.A.data)), 0.5)
        x = self.fetch(batch.solve(self.send(self.b.T)))
        self.assert_solves(x[2], 3 * self.A + 0.5 * sparse.identity(self.n), self.b[:, 2])


class CuPy(Arrays, WithGpu, PackageTest):
    name = "cupy"

    def send(self, array):
        return self.module.asarray(array)

    def matrix(self, A):
        return getattr(importlib.import_module("cupyx.scipy.sparse"), f"{A.format}_matrix")(A)

    def fetch(self, array):
        return array.get()

    def fetch_matrix(self, A):
        return A.get().toarray()

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)


class PyTorch(Arrays, WithGpu, PackageTest):
    name = "torch"

    def send(self, array):
        return self.module.tensor(array, device="cuda")

    def matrix(self, A):
        if A.format == "coo":
            return self.module.sparse_coo_tensor(
                self.send(np.array([A.row, A.col])), self.send(A.data), A.shape
            )
        make = getattr(self.module, f"sparse_{A.format}_tensor")
        return make(*map(self.send, (A.indptr, A.indices, A.data)), A.shape)

    def fetch(self, array):
        self.assertTrue(array.is_cuda)
        return array.cpu().numpy()

    def fetch_matrix(self, A):
        return self.fetch(A.to_dense())

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())
