#pragma once

#include <optional>

#include "api/fallback_factor.hpp"
#include "cholfact/mpi.hpp"
#include "comm/alarm.hpp"
#include "fronts/pipeline.hpp"
#include "layout/rank_layout.hpp"

namespace cholfact::mpi {

/// One rank's part of L: the subtrees that it factors by itself, and its shares of the fronts
/// above.
class RankFactor {
 public:
  /// The communicator must outlive this object. Pass `subforest` to share_gpus next, and then
  /// call `share_memory`. `any_listens` is whether any rank's options have an on_progress.
  RankFactor(const Communicator& communicator, RankPart part, int threads, const Options& options,
             bool any_listens);

  [[nodiscard]] TreeFactor& subforest() { return subforest_; }
  [[nodiscard]] Accelerator& accelerator() { return subforest_.accelerator(); }
  [[nodiscard]] const RankPart& part() const { return part_; }

  /// From the first factorization on.
  [[nodiscard]] LocalFront front(std::size_t s) const {
    return {part_.shares[s], layout_.shares[s], workspace_->arena.data()};
  }

  /// Collective on the node. Ranks that feed GPUs put their scratch where the others can read it.
  void share_memory(const Communicator& node);

  struct Outcome {
    /// The row of A whose pivot was the first not to be positive and finite, or `none`.
    Index failed_row = none;
    double logdet = 0;
  };

  /// Collective, and the outcome is the same on every rank. Takes the caller's values, in host
  /// memory.
  Outcome factor(const Values& values);

  /// Collective. Takes the caller's rows of the vectors, and x may be b.
  void solve(System system, ConstView b, View x);

  /// Collective. Fills in the diagonal of L for the caller's rows.
  void copy_diagonal(Scalar* diagonal);

  /// The host memory that `factor` has yet to take.
  [[nodiscard]] Count unreserved_bytes() const;

  [[nodiscard]] RankLoad load() const;
  [[nodiscard]] Count bytes_sent() const { return bytes_sent_; }

 private:
  /// What the factorizations need, taken once.
  struct Workspace {
    explicit Workspace(RankFactor& owner);

    Buffer values;
    Mover mover;
    Buffer arena;
    Buffer own_scratch;
    ThreadPool pool;
    Messages updates;
    Pipeline pipeline;
  };

  Outcome factor_once(const Values& values);

  /// The GPU, if the share's arithmetic is to go there and count as its own.
  Accelerator* offload(std::size_t s);

  const Communicator& communicator_;
  RankPart part_;
  RankLayout layout_;
  int threads_;
  Alarm alarm_;
  TreeFactor subforest_;
  std::optional<NodeMemory> node_memory_;
  std::optional<Workspace> workspace_;
  Count bytes_sent_ = 0;
};

}  // namespace cholfact::mpi
