#pragma once

#include <vector>

#include "plan/panel_layout.hpp"
#include "symbolic/assembly_tree.hpp"

namespace cholfact {

/// How threads share a factorization, and where everything lies while they do.
///
/// Whole subtrees go to single workers. Then all workers share each front of the top, in turn.
/// The workspace starts with the update matrices of the subtrees' roots. A stack for each worker
/// follows, and the top reuses that space as one stack.
struct CpuPlan {
  CpuPlan(const AssemblyTree& tree, int threads);

  /// Where a front's update matrix lies in the workspace. For the top, `worker` is 0.
  [[nodiscard]] Count update_offset(Index front, int worker) const {
    return offsets[front] + (is_subtree_root[front] ? 0 : roots_size + worker * stack_size);
  }

  /// The memory of the plan, the factor and the workspace.
  [[nodiscard]] Count bytes() const;

  /// At most the threads asked for: a small problem gets fewer.
  int workers = 1;
  /// The fronts of each subtree, the costliest subtree first.
  std::vector<Range> subtrees;
  std::vector<Index> top;
  PanelLayout panels;

  std::vector<bool> is_subtree_root;
  std::vector<Count> offsets;
  Count roots_size = 0;
  Count stack_size = 0;
  Count workspace_size = 0;
};

}  // namespace cholfact
