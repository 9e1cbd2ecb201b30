#include <gtest/gtest.h>

#include <cstdlib>
#include <future>

#include "generators.hpp"
#include "ordering/choice.hpp"
#include "ordering/libraries.hpp"
#include "support/checks.hpp"
#include "support/problems.hpp"

namespace cholfact::test {
namespace {

ChosenOrdering order(const SymmetricMatrix& a, Ordering ordering) {
  Options options;
  options.ordering = ordering;
  return choose_ordering(Graph(a), options);
}

TEST(Ordering, EveryMethodGivesAPermutation) {
  for (const auto& [name, a] : small_problems()) {
    for (const Ordering method : {Ordering::automatic, Ordering::amd, Ordering::metis}) {
      EXPECT_NO_THROW(check_permutation(order(a, method).elimination.permutation, a.n)) << name;
    }
  }
}

TEST(Ordering, AnArrowGetsNoFill) {
  const SymmetricMatrix a = matrix_with(500, arrow_edges(500, 0));
  EXPECT_EQ(order(a, Ordering::natural).elimination.nnz_l, 500 * 501 / 2);
  EXPECT_EQ(order(a, Ordering::amd).elimination.nnz_l, 999);
  EXPECT_EQ(order(a, Ordering::metis).elimination.nnz_l, 999);
}

TEST(Ordering, AutomaticTakesAmdForCheapFactorsAndMetisWhereThatWins) {
  EXPECT_EQ(order(matrices::generate("laplace2d:30"), Ordering::automatic).method, Ordering::amd);
  const SymmetricMatrix cube = matrices::generate("laplace3d:20");
  const ChosenOrdering chosen = order(cube, Ordering::automatic);
  EXPECT_EQ(chosen.method, Ordering::metis);
  EXPECT_LT(chosen.elimination.flops, order(cube, Ordering::amd).elimination.flops);
}

TEST(Ordering, MetisRepeatsWhenCalledFromTwoThreads) {
  const Graph graph(matrices::generate("laplace3d:16"));
  const Permutation alone = metis_ordering(graph);
  auto other = std::async(std::launch::async, [&] { return metis_ordering(graph); });
  EXPECT_EQ(metis_ordering(graph), alone);
  EXPECT_EQ(other.get(), alone);
}

TEST(Ordering, MetisLeavesTheCallersRandomSequenceAlone) {
  std::srand(42);
  const int expected = std::rand();
  std::srand(42);
  metis_ordering(Graph(matrices::generate("laplace2d:30")));
  EXPECT_EQ(std::rand(), expected);
}

}  // namespace
}  // namespace cholfact::test
