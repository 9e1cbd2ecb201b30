#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <set>

#include "dense/job_group.hpp"
#include "failure.hpp"
#include "generators.hpp"
#include "plan/batches.hpp"
#include "plan/resident_plan.hpp"
#include "plan/schedule.hpp"
#include "plan/tables.hpp"
#include "plan/validate.hpp"
#include "support/made_trees.hpp"
#include "support/problems.hpp"

// libaccel's planning, which needs no GPU.
namespace accel {
namespace {

using cholfact::AssemblyTree;
using cholfact::ResidentPlan;

/// Low cutoffs, so that a modest problem has fronts of every class.
constexpr FrontClasses mixed{.large_width = 100, .large_flops = 0};

class Planning : public testing::Test {
 protected:
  [[nodiscard]] std::span<const Task> tasks_of(Tasks run) const {
    return std::span(schedule_.tasks).subspan(run.first, run.count);
  }

  const AssemblyTree tree_ = cholfact::test::tree_of(cholfact::matrices::generate("laplace3d:20"));
  const ResidentPlan plan_{tree_};
  const accel_tree description_ = plan_.describe(tree_);
  const Tables tables_{description_, mixed};
  const Schedule schedule_{description_, tables_.fronts, mixed};
};

TEST_F(Planning, BucketsPutEachEntryInItsPlace) {
  using Place = std::pair<int, int>;
  std::vector<Place> expected(tree_.entry_sources.size());
  for (int j = 0; j < tree_.n(); ++j) {
    for (Offset p = tree_.entry_start[j]; p < tree_.entry_start[j + 1]; ++p) {
      expected[tree_.entry_sources[p]] = {tree_.entry_positions[p], j};
    }
  }
  std::vector<Place> found(expected.size(), {-1, -1});
  for (const Front& front : tables_.fronts) {
    const bool small = mixed.of(front) == FrontClass::small;
    for (int j = 0; j < (small ? 1 : front.pivot_tiles()); ++j) {
      for (int i = 0; i < (small ? 1 : front.tiles()); ++i) {
        const Offset bucket = front.bucket(i, j);
        for (auto p = tables_.bucket_start[bucket]; p < tables_.bucket_start[bucket + 1]; ++p) {
          const Entry entry = tables_.entries[p];
          found[entry.source()] = {front.span(i).begin + entry.row(),
                                   front.first_column + front.span(j).begin + entry.column()};
        }
      }
    }
  }
  EXPECT_EQ(found, expected);
}

TEST_F(Planning, SplitsSendEachChildRowToItsTile) {
  for (const Front& front : tables_.fronts) {
    for (int c = 0; c < front.child_count; ++c) {
      const Child& child = tables_.children[front.first_child + c];
      const int* const split = &tables_.splits[front.splits(c)];
      ASSERT_EQ(split[front.tiles()], child.below);
      for (int i = 0; i < child.below; ++i) {
        const int tile = front.tile_of(tree_.parent_positions[child.rows + i]);
        ASSERT_TRUE(split[tile] <= i && i < split[tile + 1]);
      }
    }
  }
}

TEST_F(Planning, EveryTileIsFormedOnceInItsWave) {
  std::vector<int> formed(tree_.front_count());
  std::set<std::tuple<int, int, int>> seen;
  for (const Step& step : schedule_.factor_steps) {
    const auto* const small = std::get_if<FactorSmall>(&step.operation);
    const auto* const tiles = std::get_if<FormTiles>(&step.operation);
    if (small == nullptr && tiles == nullptr) continue;
    for (const Task& task : tasks_of(small != nullptr ? small->tasks : tiles->tasks)) {
      EXPECT_TRUE(seen.emplace(task.front, task.row_tile, task.column_tile).second);
      EXPECT_EQ(step.wave, plan_.fronts[task.front].wave);
      EXPECT_TRUE(small == nullptr || tables_.fronts[task.front].height() <= small->height);
      ++formed[task.front];
    }
  }
  std::set<FrontClass> classes;
  for (int f = 0; f < tree_.front_count(); ++f) {
    const Front& front = tables_.fronts[f];
    classes.insert(mixed.of(front));
    EXPECT_EQ(formed[f],
              mixed.of(front) == FrontClass::small ? 1 : front.tiles() * (front.tiles() + 1) / 2);
  }
  EXPECT_EQ(classes.size(), 3);
}

TEST_F(Planning, ASweepTaskWaitsOnlyForEarlierOnes) {
  for (const Step& step : schedule_.solve_steps) {
    const auto* const sweep = std::get_if<SweepTiles>(&step.operation);
    if (sweep == nullptr) continue;
    std::map<int, int> started;
    for (const Task& task : tasks_of(sweep->tasks)) {
      const int before = started[task.front]++;
      const int last = tables_.fronts[task.front].pivot_tiles() - 1;
      EXPECT_EQ(task.row_tile, sweep->direction == Direction::forward ? before : last - before);
    }
  }
}

TEST_F(Planning, BatchesKeepTheOrderAndPeelTheRemainder) {
  const std::span<const Step> steps = schedule_.factor_steps;
  for (const int size : {0, 1, 3, 7, 100'000}) {
    const Step* next = steps.data();
    int graphs = 0;
    for (const Batch& batch : cut_into_batches(steps, size)) {
      ASSERT_EQ(batch.steps.data(), next);
      next += batch.steps.size();
      if (!batch.as_graph) continue;
      ++graphs;
      EXPECT_EQ(batch.steps.size(), size);
      for (const Step& step : batch.steps) EXPECT_LT(step.lane, first_library_lane);
    }
    EXPECT_EQ(next, steps.data() + steps.size());
    EXPECT_EQ(graphs > 0, size > 0 && size < std::ssize(steps));
  }
  const std::span<const Step> solve = schedule_.solve_steps;
  EXPECT_EQ(cut_into_batches(solve, 5).size(), (solve.size() + 4) / 5);
}

TEST(Validate, RefusesWhatWouldTakeAKernelOutOfBounds) {
  using Damage = std::function<void(AssemblyTree&, ResidentPlan&)>;
  const AssemblyTree good = cholfact::test::make_tree_around(5, 6).tree;
  EXPECT_NO_THROW(validate(ResidentPlan(good).describe(good)));
  for (const Damage& damage :
       std::vector<Damage>{[](auto&, auto&plan) { plan.arena_size /= 2; },
                           [](auto&, auto&plan) { plan.fronts[0].panel_offset += 1; },
                           [](auto&, auto&plan) { plan.fronts[0].update_stride = 2; },
                           [](auto&, auto&plan) { plan.fronts[0].parent = 9; },
                           [](auto&, auto&plan) { plan.fronts[0].wave = 2; },
                           [](auto&, auto&plan) { plan.fronts[1].first_column = 0; },
                           [](auto&tree, auto&) { tree.rows[0] = 1000; },
                           [](auto&tree, auto&) { tree.parent_positions[1] = 0; },
                           [](auto&tree, auto&) { tree.entry_positions[0] = 1000; },
                           [](auto&tree, auto&) { tree.entry_sources[0] = -1; },
                           [](auto&tree, auto&) { tree.permutation[0] = 1; }}) {
    AssemblyTree tree = good;
    ResidentPlan plan(tree);
    damage(tree, plan);
    EXPECT_THROW(validate(plan.describe(tree)), Failure);
  }
}

TEST(Validate, KeepsTheRowsOfRootsWithinTheBoundary) {
  const AssemblyTree good = cholfact::test::make_open_tree(5, 6).tree;
  EXPECT_NO_THROW(validate(ResidentPlan(good).describe(good)));
  for (const auto& damage : std::vector<std::function<void(AssemblyTree&)>>{
           [](auto& tree) { tree.boundary = -1; }, [](auto& tree) { tree.boundary = 0; },
           [](auto& tree) { tree.rows[tree.row_start[1]] = tree.n() - 1; },
           [](auto& tree) { tree.rows[tree.row_start[2] - 1] = tree.n() + tree.boundary; }}) {
    AssemblyTree tree = good;
    damage(tree);
    EXPECT_THROW(validate(ResidentPlan(tree).describe(tree)), Failure);
  }
}

TEST(JobGroup, OnlyJobsThatShareNoOutputOverlap) {
  std::vector<double> memory(100 * 100);
  const accel::Block all{memory.data(), 100, 100, 100};
  const auto strip = [&](int number) { return all.part({0, 50}, {4 * number, 4 * number + 4}); };
  accel::JobGroup group;
  const auto overlaps = [&](accel::Block from, accel::Block to) {
    return group.admit({from, from, to, accel::Job::Kind::product, accel::Shape::full}).independent;
  };
  EXPECT_FALSE(overlaps(strip(0), strip(1)));
  EXPECT_TRUE(overlaps(strip(0), strip(2)));
  EXPECT_TRUE(overlaps(strip(0), all.part({50, 100}, {0, 100})));
  EXPECT_FALSE(overlaps(strip(0), strip(1))) << "both write it";
  EXPECT_TRUE(overlaps(strip(2), strip(3))) << "its writer belongs to the group before";
  EXPECT_FALSE(overlaps(strip(1), strip(4))) << "it reads a result";
  EXPECT_FALSE(overlaps(strip(0), strip(1))) << "it writes an input";
}

}  // namespace
}  // namespace accel
