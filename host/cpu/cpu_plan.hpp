#pragma once

#include <functional>
#include <vector>

#include "cpu/crowds.hpp"
#include "cpu/kernels.hpp"
#include "cpu/solve_plan.hpp"
#include "cpu/tree_split.hpp"
#include "factor/factor.hpp"
#include "factor/subtree_device.hpp"
#include "support/lazy.hpp"

namespace cholfact {

struct BlockTasks;

/// What a GPU does for a factorization in host memory.
struct GpuShare {
  std::span<const StreamedLayout> streamed;
  /// Whether its dense routines take a front. If this is empty, they take none.
  std::function<bool(const Supernode&)> offloads;
};

/// How threads share a factorization, and where everything lies while they do.
///
/// Whole subtrees go to single workers. Then all workers share the steps of the top, one step after
/// another. Panels fill one arena from its start in that order, and update matrices and the
/// workers' stacks borrow the part that is not yet filled. Any number of factors may share a plan.
///
/// The split into subtrees and a top follows G. A. Geist and E. Ng, "Task scheduling for parallel
/// sparse Cholesky factorization", International Journal of Parallel Programming 18 (1989).
struct CpuPlan {
  /// Fronts of which none is another's ancestor.
  struct Step {
    /// One offloaded front, or the roots of one streamed part, have a step to themselves.
    enum class Kind : std::uint8_t { blocks, offloaded, streamed };

    Kind kind = Kind::blocks;
    /// In `top`.
    Range fronts;
  };

  CpuPlan(const AssemblyTree& tree, int threads, const GpuShare& gpu = {});

  /// `worker` matters only within a subtree.
  [[nodiscard]] Count update_offset(Index f, int worker) const {
    return updates[f].offset + (updates[f].on_stack ? stack_offsets[worker] : 0);
  }
  [[nodiscard]] Count update_size(Index f, const Supernode& front) const {
    if (folded[f]) return 0;
    if (panels.places[f].is_tiled()) return UpdateMatrix::size(front);
    return round_up<Count>(Count{update_strides[f]} * front.below, sliver);
  }
  template <class Real>
  [[nodiscard]] BasicUpdateMatrix<Real> update_in(Real* arena, Index f, const Supernode& front,
                                                  int worker) const {
    Real* const data = arena + update_offset(f, worker);
    return panels.places[f].is_tiled() ? BasicUpdateMatrix<Real>(data, front)
                                       : BasicUpdateMatrix<Real>(data, update_strides[f]);
  }

  /// Where a worker sums the children of a crowded front.
  template <class Real>
  [[nodiscard]] SliverSums<Real>* sums_in(Real* arena, int worker) const {
    return reinterpret_cast<SliverSums<Real>*>(arena + sums_offset) +
           Count{worker} * crowds.tallest;
  }

  [[nodiscard]] std::span<const Index> fronts_of(const Step& step) const {
    return std::span(top).subspan(step.fronts.begin, step.fronts.size());
  }

  /// They grow with the factor, so they are made only once a factor is known to fit.
  [[nodiscard]] const BlockTasks& block_tasks(const AssemblyTree& tree) const;

  [[nodiscard]] Count arena_doubles(Storage storage) const {
    return in_scalars(storage, arena_size);
  }

  /// The memory of the plan, the arena, and the workspace of a solve for this many vectors.
  [[nodiscard]] Count bytes(Index vectors, Storage storage = Storage::doubles) const;

  /// At most the threads asked for: a small problem gets fewer.
  int workers = 1;
  /// The fronts of each subtree, the costliest subtree first.
  std::vector<Range> subtrees;
  /// As in TreeSplit.
  std::vector<Range> batches;
  /// In the order of their steps.
  std::vector<Index> top;
  std::vector<Step> steps;

  /// The CPU's fronts are tiled, and the GPU's are not.
  PanelLayout panels;
  /// Where the panels of each streamed part start.
  std::vector<Count> streamed_offsets;
  std::vector<Slot> updates;
  /// Of the GPU's fronts; 0 for one whose update matrix never reaches the host.
  std::vector<Index> update_strides;
  /// The leaves that have no update matrix: as is_folded says, unless a GPU takes them.
  std::vector<bool> folded;
  std::vector<Count> stack_offsets;
  Count sums_offset = 0;
  Count arena_size = 0;

  Crowds crowds;
  SolvePlan solves;

 private:
  Lazy<BlockTasks> block_tasks_;
};

}  // namespace cholfact
