#include "cpu/solve_plan.hpp"

#include <algorithm>
#include <utility>

namespace cholfact {
namespace {

/// Costs are in entries of L. A subtree with fewer than this is not worth sharing.
constexpr double least_shared_cost = 5e4;
constexpr double cost_per_front = 100;

TreeSplit split_by_entries(const AssemblyTree& tree, int workers) {
  std::vector<double> cost(tree.front_count());
  double total = 0;
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (tree.is_folded(f)) continue;
    const Supernode& front = tree.fronts[f];
    cost[f] += static_cast<double>(TiledPanel::size(front)) + cost_per_front;
    (front.parent == none ? total : cost[front.parent]) += cost[f];
  }
  const double share = workers == 1 ? total : total / (subtrees_per_worker * workers);
  return {tree, cost, std::max(share, least_shared_cost)};
}

}  // namespace

/// The bundles' rows are at most half as many as the leaves' columns, unless there is only one.
void SolvePlan::add_bundles(const AssemblyTree& tree, Index f) {
  constexpr Count least_leaves = 256;
  constexpr Count most_bundles = 64;
  const Count first = std::ssize(leaves);
  Count columns = 0;
  for (const Index child : tree.forest.children(f)) {
    if (!tree.is_folded(child)) continue;
    leaves.push_back(child);
    columns += tree.fronts[child].width;
  }
  const Count count = std::ssize(leaves) - first;
  if (count == 0) return;
  const auto rows = round_up<Count>(tree.fronts[f].height(), sliver);
  const Count parts =
      std::clamp<Count>(std::min(count / least_leaves, columns / (2 * rows)), 1, most_bundles);
  const auto start = [&](Count part) { return static_cast<Index>(first + count * part / parts); };
  for (Count part = 0; part < parts; ++part, shared_rows += rows) {
    bundles.push_back({f, {start(part), start(part + 1)}, shared_rows});
  }
  stack_rows = std::max(stack_rows, rows);
}

SolvePlan::SolvePlan(const AssemblyTree& tree, int workers)
    : first_counter(tree.front_count(), none),
      slots(tree.front_count()),
      y_rows(Count{tree.n()} + tree.boundary) {
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (tree.is_crowded(f)) add_bundles(tree, f);
  }
  TreeSplit split = split_by_entries(tree, workers);
  subtrees = std::move(split.subtrees);
  batches = std::move(split.batches);
  const std::vector<Index> depth = depths_of(tree.fronts);
  const auto rows_of = [&](Index f) { return round_up<Count>(tree.fronts[f].height(), sliver); };
  const auto share = [&](Index f) {
    slots[f] = {std::exchange(shared_rows, shared_rows + rows_of(f))};
  };
  const auto stacked_rows_of = [&](Index f) { return tree.is_folded(f) ? 0 : rows_of(f); };
  for (const Range subtree : subtrees) {
    stack_rows = std::max(stack_rows, stack_slots(tree, depth, subtree, stacked_rows_of, slots));
    share(subtree.end - 1);
  }

  bool in_chain = false;
  for (const Range wave : sort_into_waves(split.top, depth)) {
    const auto first = static_cast<Index>(tasks.size());
    for (const Index f : std::span(split.top).subspan(wave.begin, wave.size())) {
      share(f);
      first_counter[f] = static_cast<Index>(tasks.size());
      const Index blocks = divide_up(tree.fronts[f].height(), block_side);
      for (Index block = 0; block < blocks; ++block) tasks.push_back({f, block});
    }
    // The fronts take turns, so that threads have other work while a diagonal block is solved.
    std::ranges::sort(tasks.begin() + first, tasks.end(), {},
                      [](const Task& task) { return std::pair(task.block, task.front); });
    const auto end = static_cast<Index>(tasks.size());
    if (in_chain && end == first + 1) {
      turns.back().end = end;
    } else {
      for (Index task = first; task < end; ++task) turns.push_back({task, task + 1});
    }
    in_chain = end == first + 1;
  }
}

}  // namespace cholfact
