#include "cpu/inversion.hpp"

#include <gtest/gtest.h>

#include "cpu/pruned_solve.hpp"
#include "generators.hpp"
#include "support/cpu_factors.hpp"
#include "support/inverses.hpp"
#include "support/made_trees.hpp"
#include "support/reference.hpp"
#include "support/signed_problems.hpp"

namespace cholfact::test {
namespace {

TEST(Inversion, FrontsThatEndAnywhereInASliverOrABlock) {
  for (const Index width : {1, 8, 13, 191, 192, 200, 389}) {
    for (const Index below : {0, 2, 8, 203}) {
      SCOPED_TRACE(testing::Message() << "width " << width << ", below " << below);
      const auto [a, tree] = make_tree_around(width, below);
      const CpuPlan plan(tree, 1);
      CpuFactor factor(tree, plan);
      ASSERT_FALSE(factor_unheard(factor, {a.values}).has_failed());
      const DenseMatrix z{a.n, a.n, solved(factor, identity(a.n))};
      std::vector<Scalar> entries(a.values.size(), NAN);
      invert(factor.panels(), {.entries = entries.data()}, 3);
      EXPECT_LE(relative_difference(entries, entries_in(z, a.column_start, a.rows)), 1e-13);
    }
  }
}

TEST(PrunedSolve, EveryMethodMatchesAFullSolveAndSavesWork) {
  const SymmetricMatrix a =
      side_by_side(matrices::generate("laplace2d:70"), matrices::generate("solid:4,4,3"));
  const AssemblyTree tree = tree_of(a);
  const CpuPlan plan(tree, 1);
  CpuFactor factor(tree, plan);
  ASSERT_FALSE(factor_unheard(factor, {a.values}).has_failed());
  const std::vector<Index> all = random_permutation(a.n, 1);
  for (const auto& [columns, rows] : {std::pair(300, 100), {20, 500}, {40, none}}) {
    const SparseMatrix b = random_sparse(a.n, columns);
    const DenseMatrix x{a.n, columns, solved(factor, as_dense(b))};
    const std::vector<Index> wanted(all.begin(), all.begin() + std::max(rows, 0));
    const DenseMatrix expected = rows == none ? x : rows_in(x, wanted);
    std::vector<Scalar> found(expected.values.size());
    const PrunedSolve solve(tree, b, rows == none ? nullptr : &wanted);
    solve.run(factor.panels(), 2, [&](Index i, Index j, Scalar value) {
      found[i + Count{j} * expected.rows] += value;
    });
    EXPECT_LE(relative_difference(found, expected.values), 1e-13);
    EXPECT_LT(solve.share(), columns == 300 ? 0.5 : 1);
  }
}

}  // namespace
}  // namespace cholfact::test
