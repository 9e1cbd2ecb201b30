"""cholfact.torch: values, gradients and the reuse of analyses."""

import doctest
import importlib.util
import itertools
import warnings

from harness import WithGpu
from test_python import PACKAGE, PackageTest, laplacian, no_analysis

HAS_TORCH = (PACKAGE / "cholfact").exists() and importlib.util.find_spec("torch") is not None
if HAS_TORCH:
    import cholfact
    import torch
    from torch.autograd import gradcheck, gradgradcheck
    from torch.testing import assert_close


class Torch(PackageTest):
    device = "cpu"

    def setUp(self):
        super().setUp()
        if not HAS_TORCH:
            self.skipTest("PyTorch is not installed")
        self.enterContext(warnings.catch_warnings(action="ignore", category=UserWarning))
        torch.manual_seed(1)
        noise = self.random(8, 8) / 10
        pattern = torch.tensor(laplacian(2).toarray(), device=self.device)
        self.A = pattern + (noise + noise.T) * (pattern != 0)

    def random(self, *shape):
        return torch.rand(shape, dtype=torch.float64, device=self.device)

    def test_the_docstrings_examples_hold(self):
        names = {"cholfact": cholfact}
        failed, tried = doctest.testmod(cholfact.torch, extraglobs=names, verbose=False)
        self.assertEqual((failed, tried > 5), (0, True))

    def test_gradients_reach_a_sparse_tensor_in_any_layout_and_triangle(self):
        b = self.random(8, 2).requires_grad_()
        layouts = torch.sparse_coo, torch.sparse_csr, torch.sparse_csc
        for layout, stored in itertools.product(layouts, (self.A, self.A.tril(), self.A.triu())):
            with self.subTest(layout=layout):
                A = stored.to_sparse(layout=layout).requires_grad_()
                assert_close(cholfact.torch.solve(A, b), torch.linalg.solve(self.A, b))
                assert_close(cholfact.torch.logdet(A), self.A.logdet())
                self.assertTrue(gradcheck(cholfact.torch.solve, (A, b), masked=True))
                self.assertTrue(gradcheck(cholfact.torch.logdet, (A,), masked=True))

    def test_a_batch_of_values_is_differentiated_as_its_members_are(self):
        A = self.A.to_sparse_csr()
        values = (A.values() * (1 + self.random(2, 1))).requires_grad_()
        for shape in (8,), (8, 3), (2, 8), (2, 8, 1):
            inputs = values, self.random(*shape).requires_grad_()
            self.assertTrue(gradcheck(lambda v, b: cholfact.torch.solve(A, b, values=v), inputs))
        self.assertTrue(gradgradcheck(lambda v, b: cholfact.torch.solve(A, b, values=v), inputs))
        self.assertTrue(gradcheck(lambda v: cholfact.torch.logdet(A, values=v), (values,)))

    def test_batches_broadcast_as_in_torch_linalg(self):
        dense = self.A * (1 + self.random(3, 1, 1))
        for A, shape in itertools.product((dense, self.A), ((8,), (8, 2), (3, 8, 2), (2, 3, 8, 4))):
            for sparse in A.to_sparse(), A.to_sparse_csr():
                b = self.random(*shape)
                assert_close(cholfact.torch.solve(sparse, b), torch.linalg.solve(A, b))
                assert_close(cholfact.torch.logdet(sparse), A.logdet())
        batch = dense.to_sparse().requires_grad_()
        self.assertTrue(gradcheck(cholfact.torch.logdet, (batch,), masked=True))

    def test_floats_duplicates_and_indefinite_matrices(self):
        A, b = self.A.float().to_sparse(), self.random(8).float()
        twice = torch.sparse_coo_tensor(A.indices().repeat(1, 2), A.values().repeat(2) / 2)
        assert_close(cholfact.torch.solve(twice, b), torch.linalg.solve(self.A.float(), b))
        signed = (self.A - 6 * torch.eye(8, device=self.device).flip(0)[0].diag() * 2).to_sparse()
        self.assertTrue(
            gradcheck(
                lambda A: cholfact.torch.logdet(A, matrix_type="indefinite"),
                (signed.requires_grad_(),),
                masked=True,
            )
        )

    def test_an_analysis_is_made_once_and_each_graph_keeps_its_own_factor(self):
        values = self.A.to_sparse().values().requires_grad_()
        cholfact.torch.logdet(self.A.to_sparse())
        with no_analysis():
            logs = [cholfact.torch.logdet(self.A.to_sparse(), values=k * values) for k in (1, 2)]
        first, second = (torch.autograd.grad(each, values)[0] for each in logs)
        assert_close(first, second)
        assert_close(first, self.A.inverse()[self.A != 0])
        cholfact.torch.clear_cache()
        with no_analysis(), self.assertRaises(AssertionError):
            cholfact.torch.logdet(self.A.to_sparse())

    def test_bad_input_is_named(self):
        A, b = self.A.to_sparse(), self.random(8)
        others = torch.stack([self.A.tril(), self.A.triu()]).to_sparse()
        for error, words, arguments in [
            (TypeError, "sparse tensor", (self.A, b)),
            (ValueError, "square", (self.A[:3].to_sparse(), b)),
            (ValueError, "must have 8 rows", (A, b[:3])),
            (TypeError, "b must be", (A, b.tolist())),
            (ValueError, "same pattern", (others, b)),
            (ValueError, r"\(1, 0\) and \(0, 1\)", ((self.A + self.A.tril(-1)).to_sparse(), b)),
            (cholfact.NotPositiveDefiniteError, "pivot", (-A, b)),
            (cholfact.NotPositiveDefiniteError, "pivot", (torch.stack([A, -A]), b)),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                cholfact.torch.solve(*arguments)

    def test_a_plain_factor_takes_a_sparse_tensor(self):
        b = self.random(8)
        for A in self.A.to_sparse(), self.A.tril().to_sparse_csr():
            factor = cholfact.cholesky(A)
            factor.refactor(2 * A)
            assert_close(torch.as_tensor(factor(b)), torch.linalg.solve(2 * self.A, b))


class TorchOnGpu(WithGpu, Torch):
    device = "cuda"
