"""The interface of scikit-sparse 0.5: by itself, and beside the real package."""

import importlib.util
import itertools
import warnings

from test_python import PACKAGE, PackageTest, laplacian
from test_python_habits import hermitian

if (PACKAGE / "cholfact").exists():
    import cholfact
    import numpy as np
    from numpy.testing import assert_allclose
    from scipy import sparse

PARTS = "L", "R", "D", "factor", "perm", "colcount", "nnz", "N", "rcond", "is_ll", "is_lower"


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


class ByItself(PackageTest):
    def test_both_forms_reproduce_the_matrix(self):
        makers = cholfact.cho_factor, cholfact.ldl_factor
        for make, A in itertools.product(makers, (self.A, hermitian(self.A))):
            factor = make(A, 0.5)
            shifted = A + 0.5 * sparse.identity(self.n)
            for _ in range(2):
                L, p = factor.L, factor.perm
                assert_allclose(dense(L @ factor.D @ factor.R), dense(shifted[p][:, p]), atol=1e-13)
                assert_allclose(L @ factor.D @ factor.solve(self.b, "LD"), self.b + 0j)
                self.assertEqual(factor.nnz, L.nnz)
                factor.change_factor()
            self.assert_solves(factor.solve(self.b), shifted, self.b)

    def test_products_keep_the_entries_that_cancel(self):
        J = sparse.csc_array([[1.0, 1, 0], [1, -1, 1]])
        for kind, given in ("row", J), ("col", J.T):
            factor = cholfact.cho_factor(given, sym_kind=kind)
            self.assertAlmostEqual(factor.det(), 6)
            self.assertAlmostEqual(factor.factorize(abs(given)).det(), 2)

    def test_what_is_not_offered_or_would_mislead_is_refused(self):
        with self.assertRaisesRegex(NotImplementedError, "call `factorize`"):
            cholfact.cho_factor(self.A).update(self.A[:, :1])
        with self.assertRaisesRegex(ValueError, "stores only the other"):
            cholfact.cho_factor(sparse.tril(self.A))
        with self.assertRaisesRegex(ValueError, "order must be one of"):
            cholfact.cho_factor(self.A, order="nd")
        with self.assertRaises(cholfact.CholmodNotPositiveDefiniteError):
            cholfact.ldl_factor(-self.A).get_factor("LL")


class BesideTheRealOne(PackageTest):
    def setUp(self):
        super().setUp()
        if importlib.util.find_spec("sksparse") is None:
            self.skipTest("scikit-sparse is not installed")
        self.packages = cholfact, importlib.import_module("sksparse.cholmod")
        self.A, self.b = laplacian(4), self.b[:64]
        self.enterContext(warnings.catch_warnings(action="ignore"))

    def assert_alike(self, factors, call, tolerance=1e-11):
        results = [call(factor) for factor in factors]
        for ours, theirs in zip(
            *(x if isinstance(x, tuple) else (x,) for x in results), strict=True
        ):
            self.assertEqual(sparse.issparse(ours), sparse.issparse(theirs))
            if np.ndim(ours) > 0:
                self.assertEqual((ours.shape, ours.dtype), (theirs.shape, theirs.dtype))
            assert_allclose(dense(ours), dense(theirs), tolerance, tolerance)

    def test_the_parts_and_the_systems_agree(self):
        kinds = self.A, hermitian(self.A), self.A.astype(np.float32)
        for name, A, lower in itertools.product(("cho_factor", "ldl_factor"), kinds, (False, True)):
            with self.subTest(name, dtype=A.dtype, lower=lower):
                factors = [getattr(p, name)(A, 0.5, lower=lower, order=None) for p in self.packages]
                b, tolerance = self.b.astype(A.dtype), 1e4 * np.finfo(A.dtype).eps
                for part in PARTS:
                    self.assert_alike(factors, lambda f, part=part: getattr(f, part), tolerance)
                for call in "logdet", "slogdet", "inv", "get_factor", "get_perm":
                    self.assert_alike(factors, lambda f, call=call: getattr(f, call)(), tolerance)
                for system in "A", "LDLt", "LD", "DLt", "L", "Lt", "D":
                    for given in b, b[:, 0], sparse.csc_array(b):
                        self.assert_alike(
                            factors, lambda f, a=(given, system): f.solve(*a), tolerance
                        )
                for kind in "LL", "LDL":
                    self.assert_alike(factors, lambda f, kind=kind: f.get_factor(kind), tolerance)

    def test_one_triangle_is_read(self):
        spoiled = sparse.csc_array(self.A + 3 * sparse.tril(self.A, -1))
        self.assert_alike(self.packages, lambda p: p.cho_solve(spoiled, self.b))
        self.assert_alike(self.packages, lambda p: p.cho_solve(spoiled.T, self.b, lower=True))

    def test_an_analysis_serves_other_values_and_forms(self):
        factors = [package.CholeskyFactor(self.A, order="natural") for package in self.packages]
        self.assert_alike(factors, lambda f: (f.is_numeric, f.colcount, f.nnz, f.rcond))
        self.assert_alike(factors, lambda f: f.factorize(2 * self.A, beta=1).det() / 1e66)
        copies = [factor.copy() for factor in factors]
        self.assert_alike(factors, lambda f: f.factorize(self.A, ldl=True, beta=-2.1).D, 1e-8)
        self.assert_alike(copies, lambda f: f.solve(self.b))

    def test_products_agree(self):
        J = sparse.random(64, 90, 0.1, "csc", random_state=np.random.default_rng(4))
        for kind, A in ("row", J), ("col", J.T), ("row", J * (1 + 2j) + J.power(2)):
            A = sparse.csc_array(A)
            factors = [package.cho_factor(A, 1, sym_kind=kind) for package in self.packages]
            self.assert_alike(factors, lambda f: (f.solve(self.b), f.logdet()))
