#pragma once

#include <vector>

#include "plan/streamed_plan.hpp"

namespace cholfact {

/// How threads share a factorization, and where everything lies while they do.
///
/// Whole subtrees go to single workers. Then all workers share each front of the top, in turn.
/// The workspace starts with the update matrices of the subtrees' roots. A stack for each worker
/// follows, and the top reuses that space as one stack.
///
/// Streamed parts come from a GPU. Their roots count as fronts of the top.
struct CpuPlan {
  CpuPlan(const AssemblyTree& tree, int threads, std::span<const StreamedLayout> streamed = {});

  /// Where a front's update matrix lies in the workspace. For the top, `worker` is 0.
  [[nodiscard]] Count update_offset(Index front, int worker) const {
    return offsets[front] + (is_subtree_root[front] ? 0 : roots_size + worker * stack_size);
  }
  [[nodiscard]] View update_in(Scalar* workspace, Index front, Index below, int worker) const {
    return {workspace + update_offset(front, worker), below, below, update_strides[front]};
  }

  /// The memory of the plan, the factor and the workspace.
  [[nodiscard]] Count bytes() const;

  /// At most the threads asked for: a small problem gets fewer.
  int workers = 1;
  /// The fronts of each subtree, the costliest subtree first.
  std::vector<Range> subtrees;
  std::vector<Index> top;
  PanelLayout panels;
  /// Where the panels of each streamed part start.
  std::vector<Count> streamed_offsets;

  std::vector<bool> is_subtree_root;
  std::vector<Count> offsets;
  /// 0 for a front whose update matrix never reaches the host.
  std::vector<Index> update_strides;
  Count roots_size = 0;
  Count stack_size = 0;
  Count workspace_size = 0;
};

}  // namespace cholfact
