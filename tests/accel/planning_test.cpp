#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "dense/job_group.hpp"
#include "failure.hpp"
#include "generators.hpp"
#include "gpu/resident_plan.hpp"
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
const FrontClasses mixed{.paired_tiles = 50, .paired_depth = 50};

class Planning : public testing::Test {
 protected:
  [[nodiscard]] std::span<const Task> tasks_of(accel::Run run) const {
    return std::span(schedule_.tasks).subspan(run.first, run.count);
  }

  const AssemblyTree tree_ = cholfact::test::tree_of(cholfact::matrices::generate("laplace3d:26"));
  const ResidentPlan plan_{tree_};
  const accel_tree description_ = plan_.describe(tree_);
  const Tables tables_{description_, mixed};
  const Schedule schedule_{description_, tables_, mixed};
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
    const bool small = mixed.is_small(front);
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

TEST_F(Planning, RowMapsSpellOutEachChildsPositions) {
  for (const Front& front : tables_.fronts) {
    for (int c = 0; c < front.child_count; ++c) {
      const Child& child = tables_.children[front.first_child + c];
      std::vector<int> positions;
      for (int tile = 0; tile < front.tiles(); ++tile) {
        const RowMap row_map = tables_.row_maps[front.row_maps(tile) + c];
        ASSERT_TRUE(row_map.mask == 0 || row_map.first_row == std::ssize(positions));
        for (int i = 0; i < tile_size; ++i) {
          if ((row_map.mask >> i & 1) != 0) positions.push_back(front.span(tile).begin + i);
        }
      }
      const auto expected = tree_.parent_positions.begin() + child.rows;
      ASSERT_EQ(positions, std::vector(expected, expected + child.below));
    }
  }
}

TEST(Layout, APackedColumnStartsWhereTheOneBeforeEnds) {
  const Layout layout{10, 1000, tile_size};
  Offset end = layout.start;
  for (int j = 0; j < 900; ++j) {
    ASSERT_EQ(layout.column(j) + Offset{j} / tile_size * tile_size, end);
    end += layout.stride_at(j);
    ASSERT_EQ(layout.start + layout.size(j + 1), end);
  }
  EXPECT_EQ((Layout{0, 1 << 20, tile_size}.size(1 << 20)), (Offset{1} << 39) + (32 << 20));
}

TEST_F(Planning, EveryTileIsFormedOnceInItsWaveAfterThoseThatItNeeds) {
  std::vector<int> formed(tables_.tile_count);
  std::set<int> task_sizes;
  for (const Step& step : schedule_.factor_steps) {
    const auto* const small = std::get_if<FactorSmall>(&step.operation);
    const auto* const tiles = std::get_if<FactorTiles>(&step.operation);
    for (const Task& task : tasks_of(small != nullptr ? small->tasks : tiles->tasks)) {
      const Front& front = tables_.fronts[task.front];
      ASSERT_EQ(step.wave, plan_.fronts[task.front].wave);
      ASSERT_EQ(small != nullptr, mixed.is_small(front));
      ASSERT_TRUE(small != nullptr ? front.height() <= small->height
                                   : task.tiles == 1 || tiles->paired);
      task_sizes.insert(small != nullptr ? 0 : task.tiles);
      int* const in_row = &formed[front.first_tile];
      for (int row = task.row_tile; row < task.row_tile + task.tiles; ++row) {
        const int column = task.column_tile;
        const int needed = std::min(front.pivot_tiles(), column + (row > column ? 1 : 0));
        ASSERT_GE(in_row[column], needed);
        ASSERT_EQ(in_row[row]++, column);
      }
    }
  }
  for (const Front& front : tables_.fronts) {
    for (int row = 0; row < (mixed.is_small(front) ? 1 : front.tiles()); ++row) {
      ASSERT_EQ(formed[front.first_tile + row], row + 1);
    }
  }
  EXPECT_EQ(task_sizes, (std::set{0, 1, 2}));
  EXPECT_GT(tables_.fronts.end()[-1].pivot_tiles(), 8);
}

TEST_F(Planning, ASweepTaskWaitsOnlyForEarlierOnes) {
  EXPECT_EQ(schedule_.solve_steps.size(), sweep_counters);
  std::vector<int> steps_left[2];
  for (const Front& front : tables_.fronts) {
    steps_left[0].push_back(front.tiles());
    steps_left[1].push_back(front.pivot_tiles());
  }
  for (const Step& step : schedule_.solve_steps) {
    const auto& sweep = std::get<Sweep>(step.operation);
    const bool forward = sweep.direction == Direction::forward;
    EXPECT_EQ(sweep.overlaps, sweep.light != forward) << "only the second of each direction does";
    std::vector<int>& left = steps_left[forward ? 0 : 1];
    for (const Task& task : tasks_of(sweep.tasks)) {
      const int f = task.front;
      const int parent = tree_.fronts[f].parent;
      for (const int child : tree_.forest.children(f)) ASSERT_TRUE(!forward || left[child] == 0);
      ASSERT_TRUE(forward || parent == -1 || left[parent] == 0);
      ASSERT_TRUE(!sweep.light || mixed.is_light(tables_.fronts[f]));
      ASSERT_EQ(task.row_tile, forward ? tables_.fronts[f].tiles() - left[f] : left[f] - 1);
      --left[f];
    }
  }
  for (const std::vector<int>& left : steps_left) EXPECT_EQ(left, std::vector(left.size(), 0));
}

class CrowdPlanning : public testing::Test {
 protected:
  /// For each position of a front, the rows of its crowd that fall there.
  [[nodiscard]] std::vector<std::multiset<Offset>> rows_by_position(int f) const {
    std::vector<std::multiset<Offset>> rows(tables_.fronts[f].height());
    for (const int child : tree_.forest.children(f)) {
      if (!classes_.may_join_crowd(tables_.fronts[child])) continue;
      for (Offset p = tree_.row_start[child]; p < tree_.row_start[child + 1]; ++p) {
        rows[tree_.parent_positions[p]].insert(p);
      }
    }
    return rows;
  }

  [[nodiscard]] std::vector<Offset> rows_of(accel::Run terms) const {
    std::vector<Offset> rows;
    for (const Term term : std::span(tables_.crowds.terms).subspan(terms.first, terms.count)) {
      rows.push_back(tables_.children[term.child].rows + term.row);
    }
    return rows;
  }

  const FrontClasses classes_{.most_row_terms = 7, .least_column_terms = 1};
  const AssemblyTree tree_ = cholfact::test::make_tree_with_crowds(summed_rows + 70).tree;
  const ResidentPlan plan_{tree_};
  const accel_tree description_ = plan_.describe(tree_);
  const Tables tables_{description_, classes_};
  const Schedule schedule_{description_, tables_, classes_};
};

TEST_F(CrowdPlanning, RowSumsTakeEachTermOnceAfterTheirParts) {
  std::map<Offset, std::multiset<Offset>> sums;
  for (const Step& step : std::span(schedule_.solve_steps).first(schedule_.forward_steps)) {
    const auto run = std::visit([](const auto& kernel) { return kernel.tasks; }, step.operation);
    for (const Task& task : std::span(schedule_.tasks).subspan(run.first, run.count)) {
      for (int number = task.row_tile; task.tiles == 0 && number < task.column_tile; ++number) {
        const Offset index = tables_.fronts[task.front].first_row_sum + number;
        std::multiset<Offset>& sum = sums[tables_.row_count + index];
        for (const Offset row : rows_of(tables_.crowds.row_sums[index])) {
          sum.merge(row < tables_.row_count ? std::multiset{row} : std::multiset(sums.at(row)));
        }
      }
    }
  }
  for (const int f : {178, 249}) {
    const Front& front = tables_.fronts[f];
    ASSERT_GT(front.row_sum_count, front.height());
    const auto expected = rows_by_position(f);
    for (int i = 0; i < front.height(); ++i) {
      ASSERT_EQ(sums.at(tables_.row_count + front.first_row_sum + i), expected[i]);
    }
  }
}

TEST_F(CrowdPlanning, ColumnSumsCoverEachFrontBeforeItsTilesInTheirStream) {
  std::map<std::tuple<int, int, int>, std::multiset<Offset>> terms;
  std::map<int, Offset> covered;
  for (const Step& step : schedule_.factor_steps) {
    if (const auto* const tiles = std::get_if<FactorTiles>(&step.operation)) {
      const int f = schedule_.tasks[tiles->tasks.first].front;
      const Offset height = tables_.fronts[f].height();
      if (f != 178 && f != 249) continue;
      EXPECT_EQ(covered[f], height * (height + 1) / 2);
      EXPECT_EQ(step.stream, 0);
    }
    const auto* const sums = std::get_if<SumCrowds>(&step.operation);
    if (sums == nullptr) continue;
    EXPECT_EQ(step.stream, 0);
    for (const ColumnSum& sum :
         std::span(tables_.crowds.column_sums).subspan(sums->tasks.first, sums->tasks.count)) {
      const std::vector<Offset> rows = rows_of(sum.terms);
      terms[{sum.front, sum.column, sum.rows.begin}].insert(rows.begin(), rows.end());
      if (sum.part == 0) covered[sum.front] += sum.rows.size();
    }
  }
  EXPECT_GT(tables_.crowds.counter_count, 0);
  const std::map expected{std::pair(178, rows_by_position(178)), {249, rows_by_position(249)}};
  for (const auto& [place, rows] : terms) {
    ASSERT_EQ(rows, expected.at(std::get<0>(place))[std::get<1>(place)]);
  }
}

TEST(CallerThreads, PassesOnTheFirstFailureInWhateverOrderTasksRun) {
  accel_options options{};
  options.run_tasks = [](void*, int count, void (*task)(void*, int), void* argument) {
    while (count > 0) task(argument, --count);
  };
  for (const CallerThreads& threads : {CallerThreads(), CallerThreads(options)}) {
    std::vector<int> visits(1000);
    threads.for_each(1000, [&](int index) { ++visits[index]; });
    EXPECT_EQ(visits, std::vector(1000, 1));
    try {
      threads.for_each(
          1000, [](int index) { require(index % 300 != 299, index < 300 ? "first" : "later"); });
      ADD_FAILURE() << "nothing was thrown";
    } catch (const Failure& failure) {
      EXPECT_STREQ(failure.what(), "invalid argument: first");
    }
  }
}

TEST(Validate, RefusesWhatWouldTakeAKernelOutOfBounds) {
  using Damage = std::function<void(AssemblyTree&, ResidentPlan&)>;
  const AssemblyTree good = cholfact::test::make_tree_around(5, 6).tree;
  EXPECT_NO_THROW(validate(ResidentPlan(good).describe(good)));
  for (const Damage& damage :
       std::vector<Damage>{[](auto&, auto&plan) { plan.arena_size /= 2; },
                           [](auto&, auto&plan) { plan.fronts[0].panel_offset += 1; },
                           [](auto&, auto&plan) { plan.fronts[0].update_stride = 2; },
                           [](auto&, auto&plan) { plan.fronts[3].update_stride = 0; },
                           [](auto&, auto&plan) { plan.fronts[0].parent = 9; },
                           [](auto&, auto&plan) { plan.fronts[0].wave = 2; },
                           [](auto&, auto&plan) { plan.fronts[1].first_column = 0; },
                           [](auto&tree, auto&) { tree.rows[0] = 1000; },
                           [](auto&tree, auto&) { tree.parent_positions[1] = 0; },
                           [](auto&tree, auto&) { tree.rows[tree.row_start[1]] ^= 1; },
                           [](auto&tree, auto&) { tree.entry_positions[0] = 1000; },
                           [](auto&tree, auto&) { tree.entry_sources[0] = -1; },
                           [](auto&tree, auto&) { tree.permutation[0] = 1; }}) {
    AssemblyTree tree = good;
    ResidentPlan plan(tree);
    damage(tree, plan);
    EXPECT_THROW(validate(plan.describe(tree)), Failure);
  }
}

TEST(Validate, RefusesAnUnknownPackingAndAMissingOne) {
  const AssemblyTree tree = cholfact::test::make_tree_around(300, 6).tree;
  const ResidentPlan plan(tree);
  accel_tree described = plan.describe(tree);
  EXPECT_NO_THROW(validate(described));
  described.packing |= 4;
  EXPECT_THROW(validate(described), Failure);
  described.packing = 0;
  EXPECT_THROW(validate(described), Failure);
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
  const auto block_column = [&](int number) {
    return all.part({0, 50}, {4 * number, 4 * number + 4});
  };
  accel::JobGroup group;
  const auto overlaps = [&](accel::Block from, accel::Block to) {
    return group.admit({from, from, to, accel::Job::Kind::product, accel::Shape::full}).independent;
  };
  EXPECT_FALSE(overlaps(block_column(0), block_column(1)));
  EXPECT_TRUE(overlaps(block_column(0), block_column(2)));
  EXPECT_TRUE(overlaps(block_column(0), all.part({50, 100}, {0, 100})));
  EXPECT_FALSE(overlaps(block_column(0), block_column(1))) << "both write it";
  EXPECT_TRUE(overlaps(block_column(2), block_column(3)))
      << "its writer belongs to the group before";
  EXPECT_FALSE(overlaps(block_column(1), block_column(4))) << "it reads a result";
  EXPECT_FALSE(overlaps(block_column(0), block_column(1))) << "it writes an input";
}

}  // namespace
}  // namespace accel
