"""Batches, from Python."""

import importlib.util

from harness import WithGpu
from test_python import PACKAGE, PackageTest

if (PACKAGE / "cholfact").exists():
    import cholfact
    import numpy as np
    from numpy.testing import assert_allclose, assert_array_equal
    from scipy import sparse


class Batch(PackageTest):
    accel = "off"

    def batch_of(self, A, size, **options):
        batch = cholfact.Batch(cholfact.analyze(A, accel=self.accel, **options), size)
        self.assertEqual(batch.gpu_used(), self.accel == "on")
        return batch

    def test_each_member_has_its_own_outcome(self):
        matrices, beta = [self.A, -self.A, 3 * self.A], [0, 0, 2]
        batch = self.batch_of(self.A, 3)
        batch.refactor(matrices, beta)
        x = batch.solve(self.b.T)
        outcomes = batch.outcomes()
        self.assertIsInstance(outcomes[1].error, cholfact.NotPositiveDefiniteError)
        self.assertTrue(np.isnan(outcomes[1].logdet) and np.isnan(x[1]).all())
        for m in 0, 2:
            shifted = matrices[m] + beta[m] * sparse.identity(self.n)
            self.assertIsNone(outcomes[m].error)
            self.assert_solves(x[m], shifted, self.b[:, m])
            assert_allclose(outcomes[m].logdet, np.linalg.slogdet(shifted.toarray())[1])

    def test_takes_bare_values_and_solves_in_place(self):
        lower = sparse.csr_array(sparse.tril(self.A))
        batch = self.batch_of(lower, 2, matrix_type="indefinite")
        batch.refactor(np.outer([1, -2], lower.data), 0)
        x = np.array([self.b.T, self.b.T], order="C")
        self.assertIs(batch.solve(x, out=x), x)
        self.assert_solves(x[1].T, -2 * self.A, self.b)
        self.assertEqual([each.inertia.negative for each in batch.outcomes()], [0, self.n])

    def test_names_what_is_wrong(self):
        batch, b = self.batch_of(self.A, 3), self.b.T
        batch.refactor([self.A] * 3)
        for words, call in (
            ("size must", lambda: cholfact.Batch(cholfact.analyze(self.A), 0)),
            ("values must have", lambda: batch.refactor([self.A])),
            ("beta must have", lambda: batch.refactor([self.A] * 3, [1, 2])),
            ("b must have", lambda: batch.solve(self.b)),
            ("out must have", lambda: batch.solve(b, out=np.empty(3))),
        ):
            with self.assertRaisesRegex(ValueError, words):
                call()
        self.assert_solves(batch.solve(b, out=np.empty(b.shape, order="F")).T, self.A, self.b)


class BatchOnGpu(WithGpu, Batch):
    accel = "on"

    def test_follows_a_stream_of_cupy(self):
        if importlib.util.find_spec("cupy") is None:
            self.skipTest("CuPy is not installed")
        cupy = importlib.import_module("cupy")
        lower = sparse.csc_array(sparse.tril(self.A))
        batch, values = self.batch_of(lower, 3), np.outer([1, 2, 3], lower.data)
        batch.refactor(values)
        expected = batch.solve(self.b.T)
        with cupy.cuda.Stream(non_blocking=True) as stream:
            batch.set_stream(stream.ptr)
            given, x = cupy.asarray(4 * values), cupy.asarray(self.b.T, order="C")
            batch.refactor(given)
            assert_array_equal(4 * batch.solve(x, out=x).get(), expected)
        self.assertEqual([each.error for each in batch.outcomes()], [None] * 3)
