// How much an analysis spends, and what callers hear of it.

#include <gtest/gtest.h>

#include <thread>

#include "generators.hpp"
#include "support/expectations.hpp"
#include "support/problems.hpp"

namespace cholfact::test {
namespace {

/// A cube in which each point has 26 neighbours. Level cuts do poorly on it.
SymmetricMatrix cube_of_bricks(Index side) {
  const Index n = side * side * side;
  Edges edges;
  for (Index v = 0; v < n; ++v) {
    for (Index k = 0; k < 13; ++k) {
      const Index x = v % side + k % 3 - 1;
      const Index y = v / side % side + k / 3 % 3 - 1;
      const Index z = v / side / side + k / 9 - 1;
      if (std::min({x, y, z}) >= 0 && std::max(x, y) < side)
        edges.emplace_back(v, (z * side + y) * side + x);
    }
  }
  return matrix_with(n, edges);
}

TEST(Effort, AFurtherSearchMustPayOnTheProcessorThatWillFactor) {
  const Attempt attempt{.arcs = 1e6, .gain = 0.5};
  const auto pays = [&](OrderingEffort effort, bool on_gpu, double flops,
                        Ordering ordering = Ordering::automatic) {
    const Options options{.ordering = ordering, .permutation = {}, .ordering_effort = effort};
    return Effort(options, [=](double) { return on_gpu; }).pays_for(attempt, {flops, 0});
  };
  for (const bool on_gpu : {false, true}) {
    EXPECT_FALSE(pays(OrderingEffort::automatic, on_gpu, 1e9));
    EXPECT_EQ(pays(OrderingEffort::automatic, on_gpu, 1e11), !on_gpu);
    EXPECT_TRUE(pays(OrderingEffort::automatic, on_gpu, 1e13));
    EXPECT_FALSE(pays(OrderingEffort::quick, on_gpu, 1e11));
    EXPECT_TRUE(pays(OrderingEffort::best, on_gpu, 1));
    EXPECT_TRUE(pays(OrderingEffort::automatic, on_gpu, 1, Ordering::nd));
  }
}

TEST(Effort, TheBestFindsACheaperFactorThanTheQuick) {
  const SymmetricMatrix a = cube_of_bricks(22);
  const auto flops = [&](Ordering ordering, OrderingEffort effort) {
    return ordering_of(a, ordering, 2, effort).elimination.flops;
  };
  for (const Ordering ordering : {Ordering::automatic, Ordering::nd}) {
    EXPECT_LT(flops(ordering, OrderingEffort::best),
              flops(ordering, OrderingEffort::quick) * 9 / 10);
  }
}

TEST(Effort, TheQuickMatchesMetisOnStencilsHoweverTheRowsAreNumbered) {
  for (const char* spec : {"laplace2d:160", "laplace3d:27"}) {
    const SymmetricMatrix a = matrices::generate(spec);
    const Count most = ordering_of(a, Ordering::metis).elimination.flops;
    for (const SymmetricMatrix& each : {a, renumbered(a, random_permutation(a.n, 1))}) {
      const ChosenOrdering chosen =
          ordering_of(each, Ordering::automatic, 2, OrderingEffort::quick);
      EXPECT_EQ(chosen.method, Ordering::nd);
      EXPECT_LT(chosen.elimination.flops, most) << spec;
    }
  }
}

TEST(Effort, ThreadsDoNotChangeThePermutation) {
  for (const char* spec : {"laplace3d:42", "solid:11,10,9", "roads:40000"}) {
    const SymmetricMatrix a = matrices::generate(spec);
    const auto order_on = [&](int threads) {
      return order_of(
          ordering_of(a, Ordering::automatic, threads, OrderingEffort::automatic).elimination);
    };
    const Permutation alone = order_on(1);
    EXPECT_EQ(order_on(2), alone) << spec;
    EXPECT_EQ(order_on(7), alone) << spec;
  }
}

TEST(Effort, ASmallProblemGetsOneOrderingAndAShortBandNone) {
  const auto method_for = [](const SymmetricMatrix& a) {
    return ordering_of(a, Ordering::automatic, 4, OrderingEffort::automatic).method;
  };
  const SymmetricMatrix chain = matrix_with(5000, chain_edges(5000));
  EXPECT_EQ(method_for(chain), Ordering::natural);
  EXPECT_EQ(method_for(renumbered(chain, random_permutation(chain.n, 1))), Ordering::amd);
  EXPECT_EQ(method_for(matrices::generate("laplace2d:30")), Ordering::amd);
}

TEST(AnalysisProgress, RisesToOneOnTheCallingThreadAndEachStepIsTimed) {
  std::vector<double> shares;
  Options options{.threads = 3, .ordering = Ordering::nd, .permutation = {}};
  options.on_analysis_progress = [&, caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    shares.push_back(share);
  };
  Solver solver(options);
  solver.analyse(matrices::generate("laplace3d:25"));
  ASSERT_GT(shares.size(), 5);
  EXPECT_TRUE(shares.front() == 0 && shares.back() == 1 && std::ranges::is_sorted(shares));

  std::string names;
  for (const ProfileEntry& step : solver.statistics().analysis_profile) {
    names += step.work + ' ';
    EXPECT_GT(step.seconds, 0) << step.work;
  }
  EXPECT_EQ(names, "input graph ordering counts supernodes fronts plan ");
}

TEST(AnalysisProgress, CancellingAtAnyPointKeepsTheEarlierFactor) {
  const SymmetricMatrix earlier = matrices::generate("laplace2d:9");
  const SymmetricMatrix later = matrices::generate("laplace3d:22");
  int calls_left = -1;
  Options options{.threads = 3, .ordering = Ordering::nd, .permutation = {}};
  options.on_analysis_progress = [&](double /*share*/) {
    if (calls_left-- == 0) throw Error(ErrorKind::cancelled, "enough");
  };
  Solver solver = factored(earlier, options);
  const double logdet = solver.logdet();
  for (int calls = 0; calls < 9; ++calls) {
    calls_left = calls;
    EXPECT_TRUE(fails_with(ErrorKind::cancelled, "enough", [&] { solver.analyse(later); }));
    EXPECT_EQ(calls_left, -1);
    EXPECT_EQ(solver.logdet(), logdet);
  }
}

TEST(AnalysisProgress, WhatTheObserverThrowsEndsNestedLoops) {
  struct Countdown final : Workers::Observer {
    void advance(double /*share*/) override {
      if (--left < 0) throw Error(ErrorKind::cancelled, "enough");
    }
    std::atomic<int> left = 50;
  };
  for (const int threads : {1, 3}) {
    Countdown countdown;
    Workers workers(threads, &countdown);
    std::atomic<int> done = 0;
    EXPECT_TRUE(fails_with(ErrorKind::cancelled, "enough", [&] {
      workers.for_each(100, [&](Index) { workers.for_each(100, [&](Index) { ++done; }); });
    }));
    EXPECT_LT(done, 50);
  }
}

}  // namespace
}  // namespace cholfact::test
