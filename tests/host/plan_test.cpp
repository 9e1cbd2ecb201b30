#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "cpu/cpu_plan.hpp"
#include "generators.hpp"
#include "gpu/resident_plan.hpp"
#include "support/free_space.hpp"
#include "support/made_trees.hpp"
#include "support/problems.hpp"

namespace cholfact::test {
namespace {

/// A piece of memory, and the first and last time at which it is needed.
struct Lease {
  Count offset;
  Count size;
  Index from;
  Index until;
};

testing::AssertionResult fit_without_clashes(const std::vector<Lease>& leases, Count capacity) {
  for (auto a = leases.begin(); a != leases.end(); ++a) {
    if (a->offset < 0 || a->offset + a->size > capacity) {
      return testing::AssertionFailure() << "offset " << a->offset << " is out of bounds";
    }
    for (auto b = leases.begin(); b != a; ++b) {
      if (std::max(a->from, b->from) <= std::min(a->until, b->until) &&
          std::max(a->offset, b->offset) < std::min(a->offset + a->size, b->offset + b->size)) {
        return testing::AssertionFailure() << a->offset << " clashes with " << b->offset;
      }
    }
  }
  return testing::AssertionSuccess();
}

std::vector<AssemblyTree> varied_trees() {
  std::vector<AssemblyTree> trees;
  for (const Problem& problem : small_problems()) trees.push_back(tree_of(problem.a));
  for (const Ordering ordering : {Ordering::metis, Ordering::amd, Ordering::natural}) {
    trees.push_back(tree_of(matrices::generate("laplace3d:17"), ordering));
  }
  trees.push_back(tree_of(matrices::generate("cameras:400"), Ordering::amd));
  return trees;
}

/// When each front is factored, if one worker takes all the subtrees.
std::vector<Index> times_of(const CpuPlan& plan, Index front_count) {
  std::vector<Index> time(front_count, none);
  Index now = 0;
  for (const Range subtree : plan.subtrees) {
    for (Index f = subtree.begin; f < subtree.end; ++f)
      EXPECT_EQ(std::exchange(time[f], now++), none);
  }
  for (const CpuPlan::Step& step : plan.steps) {
    for (const Index f : plan.fronts_of(step)) EXPECT_EQ(std::exchange(time[f], now), none);
    ++now;
  }
  return time;
}

void expect_live_data_apart(const AssemblyTree& tree, const CpuPlan& plan) {
  const Index end = tree.front_count();
  const std::vector<Index> time = times_of(plan, end);
  const Index top_starts = end - static_cast<Index>(plan.top.size());
  std::vector<Lease> leases;
  for (Index f = 0; f < end; ++f) {
    const Supernode& front = tree.fronts[f];
    const PanelPlace& place = plan.panels.places[f];
    ASSERT_NE(time[f], none);
    // Subtrees may run in any order.
    const Index from = time[f] < top_starts ? 0 : time[f];
    const Count size =
        place.is_tiled() ? TiledPanel::size(front) : Count{place.stride} * front.width;
    leases.push_back({place.offset, size, from, end});
    if (front.parent == none) continue;
    ASSERT_LT(time[f], time[front.parent]);
    const bool on_stack = plan.updates[f].on_stack;
    for (int worker = 0; worker < (on_stack ? std::min(plan.workers, 2) : 1); ++worker) {
      leases.push_back({plan.update_offset(f, worker), plan.update_size(f, front),
                        on_stack ? time[f] : from, time[front.parent]});
    }
  }
  EXPECT_TRUE(fit_without_clashes(leases, plan.arena_size));
}

TEST(CpuPlan, TakesEachFrontOnceAndKeepsWhatIsLiveApart) {
  const GpuShare wide_fronts{{}, [](const Supernode& front) { return front.width > 40; }};
  for (const AssemblyTree& tree : varied_trees()) {
    for (const int threads : {1, 2, 7}) {
      const CpuPlan plan(tree, threads, threads == 2 ? wide_fronts : GpuShare{});
      EXPECT_LE(plan.workers, threads);
      expect_live_data_apart(tree, plan);
    }
  }
}

TEST(CpuPlan, UpdateMatricesBorrowThePanelsOfLaterSteps) {
  const AssemblyTree tree = make_tree({{0, 300, 200, 1}, {0, 300, 8, 2}, {0, 400, 0, none}}).tree;
  const CpuPlan plan(tree, 4);
  EXPECT_EQ(plan.updates[0].offset, plan.panels.places[2].offset);
  EXPECT_LT(plan.arena_size, plan.panels.size + 400);
}

TEST(CpuPlan, ACrowdOfLeavesTakesLittleMoreThanItsPanels) {
  const AssemblyTree tree = tree_of(matrices::generate("cameras:8000"), Ordering::automatic);
  for (const int threads : {1, 16}) {
    const CpuPlan plan(tree, threads);
    EXPECT_LT(plan.arena_size, 3 * plan.panels.size / 2) << threads;
  }
}

TEST(CpuPlan, PredictsTheWorkspaceOfASolveAndKeepsItSmallForACrowd) {
  const AssemblyTree tree = tree_of(matrices::generate("ratings:20000"), Ordering::automatic);
  const CpuPlan plan(tree, 4);
  const Count further_vectors = 31 * Count{tree.n()} * scalar_bytes;
  EXPECT_GT(plan.bytes(32) - plan.bytes(1), further_vectors);
  EXPECT_LT(plan.bytes(32) - plan.bytes(1), 2 * further_vectors);
  EXPECT_EQ(plan.bytes(1000), plan.bytes(32));
}

TEST(FreeSpace, TakesTheSmallestGapAndJoinsNeighbours) {
  FreeSpace space(100);
  space.release(10, 30);
  space.release(50, 10);
  EXPECT_EQ(space.take(10), 50);
  EXPECT_EQ(space.take(31), 100);
  space.release(50, 10);
  space.release(40, 10);
  EXPECT_EQ(space.take(50), 10);
  EXPECT_EQ(space.extent(), 131);
}

TEST(CpuPlan, SharesLargeProblemsAndKeepsSmallOnesOnOneThread) {
  EXPECT_EQ(CpuPlan(tree_of(matrices::generate("laplace2d:10")), 8).workers, 1);
  const CpuPlan large(tree_of(matrices::generate("laplace3d:20")), 4);
  EXPECT_EQ(large.workers, 4);
  EXPECT_GE(large.subtrees.size(), 8);
}

TEST(ResidentPlan, KeepsWhatIsLiveApart) {
  for (const AssemblyTree& tree : varied_trees()) {
    for (const auto kind : {ResidentPlan::Kind::lasting, ResidentPlan::Kind::transient}) {
      const ResidentPlan plan(tree, kind);
      std::vector<Lease> leases;
      for (const accel_front& front : plan.fronts) {
        leases.push_back({front.panel_offset, plan.panel_size(front), front.wave, plan.wave_count});
        if (front.parent == none) continue;
        leases.push_back({front.update_offset, ResidentPlan::update_size(front), front.wave,
                          plan.fronts[front.parent].wave});
      }
      EXPECT_TRUE(fit_without_clashes(leases, plan.arena_size));
    }
  }
}

TEST(ResidentPlan, PacksAFrontToLittleMoreThanItsTriangle) {
  const ResidentPlan plan(make_tree({{0, 128, 192, 1}, {0, 192, 0, none}}).tree);
  EXPECT_EQ(plan.panel_size(plan.fronts[0]), 64 * (320 + 256));
  EXPECT_EQ(ResidentPlan::update_size(plan.fronts[0]), 64 * (192 + 128 + 64));
  EXPECT_EQ(plan.arena_size, 64 * (320 + 256) + 2 * 64 * (192 + 128 + 64));
}

}  // namespace
}  // namespace cholfact::test
