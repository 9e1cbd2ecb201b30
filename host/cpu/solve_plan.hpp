#pragma once

#include <vector>

#include "cpu/crowds.hpp"
#include "cpu/tree_split.hpp"

namespace cholfact {

/// How threads share the sweeps of a solve. Each front works on a copy of its own rows of the
/// vectors, and going forward it adds in its children's, so no two threads update the same row.
///
/// Going forward, subtrees go to single workers, and then all share the tasks of the top. Going
/// backward, everything runs in reverse.
struct SolvePlan {
  /// One block of a front's rows.
  struct Task {
    Index front;
    Index block;
  };

  /// The tree must outlive this object.
  SolvePlan(const AssemblyTree& tree, int workers);

  /// The first of a front's rows in the workspace. `worker` matters only within a subtree.
  [[nodiscard]] Count first_row(Index f, int worker) const {
    return slots[f].offset + (slots[f].on_stack ? shared_rows + worker * stack_rows : 0);
  }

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

  /// A factorization on the CPU reads these too.
  Crowds crowds;

  /// A thread's folded leaves take turns with one slot, since nothing reads theirs.
  std::vector<Slot> slots;
  /// The workspace has rows for the top and the subtrees' roots, and then the workers' stacks.
  Count shared_rows = 0;
  Count stack_rows = 0;
};

}  // namespace cholfact
