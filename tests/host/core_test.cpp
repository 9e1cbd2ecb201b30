#include "analysis/ordering/core.hpp"

#include <gtest/gtest.h>

#include <set>

#include "generators.hpp"
#include "support/checks.hpp"
#include "support/problems.hpp"

namespace cholfact::test {
namespace {

Graph rows_of(const SymmetricMatrix& a) {
  Workers alone(1);
  return graph_of(pattern_of(a), alone);
}

std::optional<Core> core_on(int threads, const Graph& graph) {
  Workers workers(threads);
  return core_of(graph, workers);
}

/// Each vertex's neighbours, after the textbook's elimination of these vertices.
std::vector<std::set<Index>> neighbours_after(const Graph& graph, const Permutation& eliminated) {
  std::vector<std::set<Index>> around(graph.n());
  for (Index v = 0; v < graph.n(); ++v) {
    around[v] = {graph.neighbours(v).begin(), graph.neighbours(v).end()};
  }
  for (const Index v : eliminated) {
    for (const Index u : around[v]) {
      around[u].insert(around[v].begin(), around[v].end());
      around[u].erase(u);
      around[u].erase(v);
    }
  }
  return around;
}

TEST(Core, IsTheGraphThatEliminationLeaves) {
  for (const char* spec : {"tangle:6000", "roads:6000", "cables:8000", "ratings:4000"}) {
    SCOPED_TRACE(spec);
    const Graph graph = rows_of(matrices::generate(spec));
    const Core core = core_on(3, graph).value();
    EXPECT_LT(core.graph.n(), graph.n() / 2);
    EXPECT_EQ(core.graph.total_weight, core.graph.n());
    EXPECT_NO_THROW(
        check_permutation(core.complete(random_permutation(core.graph.n(), 1)), graph.n()));

    const auto expected = neighbours_after(graph, core.eliminated);
    Count arcs = 0;
    for (Index v = 0; v < core.graph.n(); ++v) {
      std::set<Index> found;
      for (const Index u : core.graph.neighbours(v)) found.insert(core.names[u]);
      ASSERT_EQ(found, expected[core.names[v]]);
      arcs += std::ssize(found);
    }
    EXPECT_EQ(core.graph.arcs, arcs);
  }
}

TEST(Core, MeshesAndSmallGraphsAreLeftWhole) {
  for (const char* spec : {"laplace2d:100", "laplace3d:20", "solid:6,6,6", "tangle:2000"}) {
    EXPECT_FALSE(core_on(2, rows_of(matrices::generate(spec)))) << spec;
  }
}

TEST(Core, MayBeEmpty) {
  const SymmetricMatrix diagonal = matrix_with(3000, {});
  EXPECT_EQ(core_on(2, rows_of(diagonal)).value().graph.n(), 0);
  for (const Ordering method : {Ordering::automatic, Ordering::nd}) {
    EXPECT_EQ(ordering_of(diagonal, method).elimination.nnz_l, 3000);
  }
}

TEST(Core, IsTheSameOnAnyNumberOfThreads) {
  const Graph graph = rows_of(matrices::generate("roads:60000"));
  EXPECT_EQ(core_on(5, graph).value().eliminated, core_on(1, graph).value().eliminated);
}

}  // namespace
}  // namespace cholfact::test
