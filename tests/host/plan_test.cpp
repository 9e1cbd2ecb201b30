#include <gtest/gtest.h>

#include <algorithm>

#include "generators.hpp"
#include "plan/cpu_plan.hpp"
#include "plan/resident_plan.hpp"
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
  return trees;
}

TEST(CpuPlan, TakesEachFrontOnceAndKeepsLiveUpdatesApart) {
  for (const AssemblyTree& tree : varied_trees()) {
    for (const int threads : {1, 2, 7}) {
      const CpuPlan plan(tree, threads);
      EXPECT_LE(plan.workers, threads);
      std::vector<Index> taken;
      for (const Range subtree : plan.subtrees) {
        for (Index f = subtree.begin; f < subtree.end; ++f) taken.push_back(f);
      }
      taken.insert(taken.end(), plan.top.begin(), plan.top.end());
      const std::vector<Index> time = inverse(taken);
      std::sort(taken.begin(), taken.end());
      ASSERT_EQ(taken, identity_permutation(tree.front_count()));

      std::vector<Lease> leases;
      for (Index f = 0; f < tree.front_count(); ++f) {
        const Supernode& front = tree.fronts[f];
        if (front.parent == none) continue;
        ASSERT_LT(time[f], time[front.parent]);
        const bool in_top = std::binary_search(plan.top.begin(), plan.top.end(), f);
        leases.push_back({plan.update_offset(f, in_top ? 0 : plan.workers - 1), front.update_size(),
                          plan.is_subtree_root[f] ? 0 : time[f], time[front.parent]});
      }
      EXPECT_TRUE(fit_without_clashes(leases, plan.workspace_size));
    }
  }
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
