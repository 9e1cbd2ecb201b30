#include <gtest/gtest.h>

#include <cstdlib>
#include <future>

#include "generators.hpp"
#include "support/checks.hpp"
#include "support/hard_problems.hpp"

namespace cholfact::test {
namespace {

Permutation permutation_of(const SymmetricMatrix& a, Ordering ordering, int threads = 1) {
  return order_of(ordering_of(a, ordering, threads).elimination);
}

Count flops_of(const SymmetricMatrix& a, Ordering ordering) {
  return ordering_of(a, ordering, 2).elimination.flops;
}

TEST(Ordering, EveryMethodGivesAPermutation) {
  for (const auto& [name, a] : small_problems()) {
    for (const Ordering method :
         {Ordering::automatic, Ordering::nd, Ordering::amd, Ordering::metis}) {
      EXPECT_NO_THROW(check_permutation(permutation_of(a, method), a.n)) << name;
    }
  }
}

TEST(Ordering, AnArrowGetsNoFill) {
  const SymmetricMatrix a = matrix_with(500, arrow_edges(500, 0));
  EXPECT_EQ(ordering_of(a, Ordering::natural).elimination.nnz_l, 500 * 501 / 2);
  for (const Ordering method : {Ordering::nd, Ordering::amd, Ordering::metis}) {
    EXPECT_EQ(ordering_of(a, method).elimination.nnz_l, 999);
  }
}

TEST(Ordering, AFewHundredDenseRowsAddNoMoreThanTheirOwnEntries) {
  const SymmetricMatrix grid = grid_with_dense_rows(100, 1, 0);
  for (const Index degree : {150, 900, 5000}) {
    const SymmetricMatrix a = grid_with_dense_rows(100, 200, degree);
    for (const Ordering method :
         {Ordering::automatic, Ordering::nd, Ordering::amd, Ordering::metis}) {
      EXPECT_LE(ordering_of(a, method, 2).elimination.nnz_l,
                ordering_of(grid, method).elimination.nnz_l + 200 * a.n)
          << degree << " neighbours, ordering " << static_cast<int>(method);
    }
  }
}

TEST(Ordering, AutomaticTakesTheBetterOfAmdAndDissection) {
  EXPECT_EQ(ordering_of(matrix_with(5000, chain_edges(5000)), Ordering::automatic).method,
            Ordering::amd);
  const SymmetricMatrix cube = matrices::generate("laplace3d:20");
  const ChosenOrdering chosen = ordering_of(cube, Ordering::automatic);
  EXPECT_EQ(chosen.method, Ordering::nd);
  EXPECT_LT(chosen.elimination.flops, flops_of(cube, Ordering::amd));
}

TEST(Ordering, AutomaticAsksAmdAboutALargeGraphWithHubs) {
  const Index n = 300'000;
  Random random(1);
  Edges tree;
  for (Index v = 1; v < n; ++v) tree.emplace_back(v, random() % (v % 2 == 0 ? v : 1 + v / 100));
  EXPECT_EQ(ordering_of(matrix_with(n, tree), Ordering::automatic, 2).elimination.nnz_l, 2 * n - 1);
}

TEST(Ordering, DissectionIsAboutAsGoodAsMetisHoweverTheRowsAreNumbered) {
  for (const char* spec : {"laplace2d:150", "laplace3d:24", "solid:8,8,8", "solid:24,24,1"}) {
    const SymmetricMatrix a = matrices::generate(spec);
    const Count most = flops_of(a, Ordering::metis) * 11 / 10;
    EXPECT_LE(flops_of(a, Ordering::nd), most) << spec;
    EXPECT_LE(flops_of(renumbered(a, random_permutation(a.n, 1)), Ordering::nd), most) << spec;
  }
}

TEST(Ordering, AutomaticIsAboutAsGoodAsTheBetterLibraryOnNetworks) {
  for (const char* spec : {"cameras:6000", "ratings:10000", "groups:20000", "shortcuts:40000",
                           "cables:40000", "roads:30000", "tangle:15000"}) {
    const SymmetricMatrix a = matrices::generate(spec);
    const Count better = std::min(flops_of(a, Ordering::amd), flops_of(a, Ordering::metis));
    EXPECT_LE(flops_of(a, Ordering::automatic), better * 115 / 100) << spec;
  }
}

TEST(Ordering, DissectionIsTheSameOnAnyNumberOfThreads) {
  const SymmetricMatrix cube = matrices::generate("laplace3d:38");
  for (const SymmetricMatrix& a :
       {renumbered(cube, random_permutation(cube.n, 1)), matrices::generate("solid:12,11,10"),
        matrix_with(20'000, random_edges(20'000, 25'000, 1)),
        matrices::generate("shortcuts:60000")}) {
    const Permutation alone = permutation_of(a, Ordering::nd);
    EXPECT_EQ(permutation_of(a, Ordering::nd, 2), alone);
    EXPECT_EQ(permutation_of(a, Ordering::nd, 7), alone);
  }
}

TEST(Ordering, RepeatsWhenCalledFromTwoThreads) {
  const SymmetricMatrix a = matrices::generate("laplace3d:16");
  for (const Ordering method : {Ordering::automatic, Ordering::nd, Ordering::metis}) {
    const Permutation alone = permutation_of(a, method);
    auto other = std::async(std::launch::async, [&] { return permutation_of(a, method, 3); });
    EXPECT_EQ(permutation_of(a, method, 2), alone);
    EXPECT_EQ(other.get(), alone);
  }
}

TEST(Ordering, LeavesTheCallersRandomSequenceAlone) {
  for (const Ordering method : {Ordering::automatic, Ordering::nd, Ordering::metis}) {
    std::srand(42);
    const int expected = std::rand();
    std::srand(42);
    ordering_of(matrices::generate("laplace2d:30"), method);
    EXPECT_EQ(std::rand(), expected);
  }
}

}  // namespace
}  // namespace cholfact::test
