#pragma once

#include <vector>

#include "cpu/tree_split.hpp"
#include "factor/front_layout.hpp"

namespace cholfact {

/// Right-hand sides that share one pass over the factor. With this many, arithmetic bounds it.
constexpr Index columns_per_pass = 32;

/// The width of the Interleaved vectors of such a pass.
inline Index padded_width(Index columns) {
  return columns == 1 ? 1 : round_up(std::min(columns, columns_per_pass), sliver);
}

/// How threads share the sweeps of a solve. Each front works on a copy of its own rows of the
/// vectors, and going forward it adds in its children's, so no two threads update the same row.
///
/// Going forward, bundles and then subtrees go to single workers, and then all share the tasks of
/// the top. Going backward, everything runs in reverse.
struct SolvePlan {
  /// One block of a front's rows.
  struct Task {
    Index front;
    Index block;
  };

  /// Some of a front's folded leaves, which leave one update with all of its rows. They follow from
  /// the pattern alone.
  struct Bundle {
    Index front;
    /// In `leaves`.
    Range leaves;
    Count first_row;
  };

  SolvePlan() = default;
  SolvePlan(const AssemblyTree& tree, int workers);

  /// The first of a front's rows in the workspace. `worker` matters only within a subtree.
  [[nodiscard]] Count first_row(Index f, int worker) const {
    return slots[f].offset + (slots[f].on_stack ? shared_rows + worker * stack_rows : 0);
  }

  [[nodiscard]] std::span<const Bundle> bundles_of(Index f) const {
    return std::ranges::equal_range(bundles, f, {}, &Bundle::front);
  }

  /// The scalars of a solve for this many vectors: y, and then the rows that `slots` refer to.
  [[nodiscard]] Count y_size(Index vectors) const {
    return round_up<Count>(y_rows * padded_width(vectors), sliver);
  }
  [[nodiscard]] Count workspace_size(Index vectors, int workers) const {
    return y_size(vectors) + (shared_rows + workers * stack_rows) * padded_width(vectors);
  }
  [[nodiscard]] Count bytes() const {
    return bytes_of(bundles, leaves, subtrees, batches, tasks, turns, first_counter, slots);
  }

  std::vector<Bundle> bundles;
  std::vector<Index> leaves;
  /// The fronts of each subtree, the costliest subtree first.
  std::vector<Range> subtrees;
  /// As in TreeSplit.
  std::vector<Range> batches;
  /// Each comes after all that it needs.
  std::vector<Task> tasks;
  /// The tasks that a thread takes at once. Those along a chain of small fronts stay together.
  std::vector<Range> turns;
  /// A front of the top has a counter for each block, from this one on. Others have `none`.
  std::vector<Index> first_counter;

  /// Folded leaves have none.
  std::vector<Slot> slots;
  /// The workspace has rows for y, for the bundles, the top and the subtrees' roots, and then the
  /// workers' stacks. A stack can hold any bundle's rows.
  Count y_rows = 0;
  Count shared_rows = 0;
  Count stack_rows = 0;

 private:
  void add_bundles(const AssemblyTree& tree, Index f);
};

}  // namespace cholfact
