#pragma once

#include <array>
#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"
#include "support/view.hpp"

namespace cholfact {

/// More subtrees balance better, but lengthen the top.
constexpr double subtrees_per_worker = 8;

/// A tree cut into subtrees for single threads, and the top that they share.
struct TreeSplit {
  /// The top is the fronts whose subtrees cost more than the limit. A subtree that costs nothing is
  /// left out.
  TreeSplit(const AssemblyTree& tree, std::span<const double> subtree_cost, double limit);

  /// The fronts of each subtree, the costliest subtree first.
  std::vector<Range> subtrees;
  /// Those that a thread takes at once. Only tiny ones go together.
  std::vector<Range> batches;
  /// In postorder.
  std::vector<Index> top;
};

/// Where the data lies that a front passes to its parent.
struct Slot {
  Count offset = 0;
  /// Whether the offset counts from the start of a thread's own stack.
  bool on_stack = false;
};

/// Gives each front of a subtree but the root a slot of size_of(front) on a stack, and returns the
/// stack's size. Even depths grow from one end and odd depths from the other, so a front writes
/// straight to its slot while those of its children are still there.
template <class Size>
Count stack_slots(const AssemblyTree& tree, std::span<const Index> depth, Range subtree,
                  const Size& size_of, std::span<Slot> slots) {
  std::array<Count, 2> used{};
  Count peak = 0;
  for (Index f = subtree.begin; f < subtree.end - 1; ++f) {
    const int end = depth[f] % 2;
    slots[f] = {used[end], true};
    used[end] += size_of(f);
    peak = std::max(peak, used[0] + used[1]);
    for (const Index child : tree.forest.children(f)) used[1 - end] -= size_of(child);
  }
  for (Index f = subtree.begin; f < subtree.end - 1; ++f) {
    if (depth[f] % 2 == 1) slots[f].offset = peak - slots[f].offset - size_of(f);
  }
  return peak;
}

/// Sorts fronts so that the deepest come first, and returns the range that each depth takes.
std::vector<Range> sort_into_waves(std::span<Index> fronts, std::span<const Index> depth);

}  // namespace cholfact
