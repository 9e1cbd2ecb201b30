#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "analysis/symbolic/amalgamation.hpp"
#include "analysis/symbolic/bit_elimination.hpp"
#include "generators.hpp"
#include "support/problems.hpp"
#include "support/reference.hpp"

namespace cholfact::test {
namespace {

Count entries_of(const Square& pattern) {
  Count sum = 0;
  for (const auto& row : pattern) sum += std::count(row.begin(), row.end(), 1);
  return sum;
}

Elimination eliminate(const SymmetricMatrix& a, std::span<const Index> permutation,
                      int threads = 1) {
  Workers workers(threads);
  return eliminate(graph_of(pattern_of(a), workers), permutation, workers);
}

void expect_equal(const Elimination& a, const Elimination& b) {
  EXPECT_EQ(a.permutation, b.permutation);
  EXPECT_EQ(a.parent, b.parent);
  EXPECT_EQ(a.first, b.first);
  EXPECT_EQ(a.column_count, b.column_count);
  EXPECT_EQ(a.flops, b.flops);
}

TEST(Forest, PostorderFollowsTheChildLists) {
  Forest forest(std::vector<Index>{4, 3, 4, none, 5, none});
  EXPECT_EQ(forest.postorder(), (std::vector<Index>{1, 3, 0, 2, 4, 5}));
  std::swap(forest.children(4)[0], forest.children(4)[1]);
  EXPECT_EQ(forest.postorder(), (std::vector<Index>{1, 3, 2, 0, 4, 5}));
}

TEST(Elimination, TreeAndCountsMatchDenseElimination) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    const Permutation given = random_permutation(a.n, 5);
    const Elimination elimination = eliminate(a, given);
    const Square l = reference_pattern(a, order_of(elimination));

    Array<Index> parent(a.n, none);
    Array<Index> count(a.n, 0);
    for (Index j = 0; j < a.n; ++j) {
      for (Index i = a.n - 1; i >= j; --i) {
        if (l[i][j] == 0) continue;
        ++count[j];
        if (i > j) parent[j] = i;
      }
    }
    EXPECT_EQ(elimination.parent, parent);
    EXPECT_EQ(elimination.column_count, count);
    EXPECT_EQ(elimination.nnz_l, entries_of(reference_pattern(a, given)));
    EXPECT_EQ(elimination.flops,
              std::inner_product(count.begin(), count.end(), count.begin(), Count{0}));
  }
}

TEST(Elimination, InBitsIsAsByCounting) {
  const auto expect_as_by_counting = [](const SymmetricMatrix& a) {
    Workers alone(1);
    const Graph graph = graph_of(pattern_of(a), alone);
    ASSERT_GT(graph.n(), most_rows_in_bits);
    const Permutation order = random_permutation(a.n, 7);
    expect_equal(eliminate_in_bits(graph, order), eliminate(graph, order, alone));
  };
  for (const Index n : {most_rows_in_bits + 1, most_rows_in_bits + 64}) {
    for (const Index edges : {0, n / 3, n, 8 * n}) {
      expect_as_by_counting(matrix_with(n, random_edges(n, edges, 3)));
    }
    expect_as_by_counting(matrix_with(n, chain_edges(n)));
    expect_as_by_counting(matrix_with(n, arrow_edges(n, 0)));
  }
}

TEST(Elimination, CountsPastThirtyTwoBits) {
  const Index n = 70'000;
  const Elimination elimination =
      eliminate(matrix_with(n, arrow_edges(n, 0)), identity_permutation(n));
  EXPECT_EQ(elimination.nnz_l, 2'450'035'000);
  EXPECT_EQ(elimination.flops, Count{n} * (n + 1) * (2 * n + 1) / 6);
}

TEST(Elimination, OfWholeNodesIsThatOfTheirRows) {
  const SymmetricMatrix solid = matrices::generate("solid:7,6,5");
  for (const SymmetricMatrix& a : {solid, renumbered(solid, random_permutation(solid.n, 2))}) {
    const Elimination by_nodes = ordering_of(a, Ordering::nd, 4).elimination;
    expect_equal(by_nodes, eliminate(a, by_nodes.permutation));
  }
}

TEST(Analysis, ThreadsChangeNothing) {
  const Index n = 20'000;
  for (const SymmetricMatrix& a :
       {matrices::generate("laplace2d:230"), matrices::generate("solid:7,6,5"),
        matrix_with(n, random_edges(n, n / 2, 3)), matrix_with(n, arrow_edges(n, n - 1))}) {
    const Permutation shuffled = random_permutation(a.n, 4);
    expect_equal(eliminate(a, shuffled), eliminate(a, shuffled, 5));
    for (const Ordering ordering : {Ordering::amd, Ordering::natural}) {
      const AssemblyTree alone = tree_of(a, ordering, 1);
      const AssemblyTree shared = tree_of(a, ordering, 5);
      EXPECT_EQ(alone.permutation, shared.permutation);
      EXPECT_EQ(alone.row_start, shared.row_start);
      EXPECT_EQ(alone.rows, shared.rows);
      EXPECT_EQ(alone.parent_positions, shared.parent_positions);
      EXPECT_EQ(alone.entry_start, shared.entry_start);
      EXPECT_EQ(alone.entry_positions, shared.entry_positions);
      EXPECT_EQ(alone.entry_sources, shared.entry_sources);
    }
  }
}

TEST(Supernodes, KeepTheFillAndCoverIt) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    const Elimination elimination = eliminate(a, random_permutation(a.n, 6));
    Workers alone(1);
    const AssemblyTree tree =
        build_assembly_tree(pattern_of(a), find_supernodes(elimination, cpu_costs, alone), alone);
    Square l = reference_pattern(a, tree.permutation);
    EXPECT_EQ(entries_of(l), elimination.nnz_l);

    for (Index f = 0; f < tree.front_count(); ++f) {
      const Index end = tree.fronts[f].first_column + tree.fronts[f].width;
      for (Index j = tree.fronts[f].first_column; j < end; ++j) {
        for (Index i = j; i < end; ++i) l[i][j] = 0;
        for (const Index i : tree.rows_of(f)) l[i][j] = 0;
      }
    }
    EXPECT_EQ(entries_of(l), 0) << "entries of L lie outside the panels";
  }
}

TEST(Supernodes, MergeAChainIntoFewFrontsWithBoundedPadding) {
  const AssemblyTree tree = tree_of(matrix_with(1000, chain_edges(1000)), Ordering::natural);
  EXPECT_LT(tree.front_count(), 200);
  for (const Supernode& front : tree.fronts) EXPECT_LE(front.width, 32);
}

TEST(Supernodes, ABandIsPaddedByLessThanItsOwnSize) {
  for (const Index side : {30, 100, 200}) {
    const AssemblyTree tree =
        tree_of(matrices::generate("laplace2d:" + std::to_string(side)), Ordering::natural);
    Count stored = 0;
    for (const Supernode& front : tree.fronts) stored += Count{front.width} * front.height();
    EXPECT_LT(stored, 2 * Count{side} * tree.n());
    EXPECT_LT(tree.front_count(), tree.n() / 10);
  }
}

TEST(Supernodes, DenseMatrixIsOneFront) {
  EXPECT_EQ(tree_of(matrix_with(90, dense_edges(0, 90))).front_count(), 1);
}

TEST(Supernodes, WideSiblingsStayApart) {
  // Two cliques of 100 rows, each joined to all of a third.
  Edges edges = dense_edges(0, 300);
  std::erase_if(edges, [](const auto& edge) { return edge.first / 100 == 1 && edge.second < 100; });
  EXPECT_EQ(tree_of(matrix_with(300, edges), Ordering::natural).front_count(), 3);
}

TEST(AssemblyTree, MapsLeadToTheSameRows) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    const AssemblyTree tree = tree_of(a);
    for (Index f = 0; f < tree.front_count(); ++f) {
      const Index parent = tree.fronts[f].parent;
      std::vector<Index> mapped;
      for (const Index position : tree.parent_positions_of(f)) {
        const Supernode& above = tree.fronts[parent];
        mapped.push_back(position < above.width ? above.first_column + position
                                                : tree.rows_of(parent)[position - above.width]);
      }
      EXPECT_EQ(mapped, std::vector(tree.rows_of(f).begin(), tree.rows_of(f).end()));
    }
    Count entries = 0;
    tree.for_each_entry([&](Index i, Index j, Count source) {
      const auto [column, row] = std::minmax(tree.permutation[i], tree.permutation[j]);
      EXPECT_EQ(a.rows[source], row);
      EXPECT_TRUE(a.column_start[column] <= source && source < a.column_start[column + 1]);
      ++entries;
    });
    EXPECT_EQ(entries, std::ssize(a.rows));
  }
}

}  // namespace
}  // namespace cholfact::test
