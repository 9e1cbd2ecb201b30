#include "cpu/block_tasks.hpp"

#include <algorithm>
#include <tuple>

namespace cholfact {
namespace {

/// The fronts take turns strip by strip, so that threads have other work while a diagonal block is
/// factored. Update matrices follow, with the shortest tasks last.
auto turn_of(const BlockTask& task) {
  const bool in_panel = task.kind == BlockTask::Kind::panel;
  const bool on_diagonal = task.row == task.column;
  return std::tuple(!in_panel, in_panel ? task.column : 0, in_panel != on_diagonal,
                    task.first_counter, task.column, task.row, task.front);
}

}  // namespace

BlockTasks::BlockTasks(const AssemblyTree& tree, const CpuPlan& plan) {
  for (const CpuPlan::Step& step : plan.steps) {
    const bool has_tasks = step.kind == CpuPlan::Step::Kind::blocks;
    const auto fronts = has_tasks ? plan.fronts_of(step) : std::span<const Index>();
    const auto first_of_crowds = static_cast<Index>(tasks.size());
    for (const Index f : fronts) {
      if (tree.is_crowded(f)) add_crowd(f, plan.crowds.at(f));
    }
    const auto first = static_cast<Index>(tasks.size());
    crowds_of_step.push_back({first_of_crowds, first});
    for (const Index f : fronts) add(f, tree.fronts[f]);
    std::ranges::sort(tasks.begin() + first, tasks.end(), {},
                      [](const BlockTask& task) { return turn_of(task); });
    of_step.push_back({first, static_cast<Index>(tasks.size())});
  }
}

void BlockTasks::add_crowd(Index f, const Crowd& crowd) {
  for (Index s = 0; s < crowd.sliver_count(); ++s, ++counter_count) {
    for (Index part = 0; part < crowd.part_count(s); ++part) {
      tasks.push_back({f, BlockTask::Kind::crowd, part, s, counter_count});
    }
  }
}

void BlockTasks::add(Index f, const Supernode& front) {
  const auto add_blocks = [&](BlockTask::Kind kind, Index rows, Index columns) {
    for (Index j = 0; j < columns; ++j) {
      for (Index i = j; i < rows; ++i) tasks.push_back({f, kind, i, j, counter_count});
    }
  };
  const TiledPanel panel(nullptr, front);
  if (panel.block_count() == 1) return add_blocks(BlockTask::Kind::whole_front, 1, 1);
  const Index update_blocks = UpdateMatrix::block_count(front);
  add_blocks(BlockTask::Kind::panel, panel.block_count(), panel.strip_count());
  add_blocks(BlockTask::Kind::update, update_blocks, update_blocks);
  counter_count += panel.block_count();
}

}  // namespace cholfact
