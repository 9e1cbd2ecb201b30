#pragma once

#include <optional>

#include "comm/alarm.hpp"
#include "factor/tree_factor.hpp"
#include "fronts/pipeline.hpp"
#include "fronts/sweep.hpp"
#include "layout/rank_layout.hpp"

namespace cholfact::mpi {

/// A factor that is spread over ranks. Each has subtrees to itself, and shares of the *cooperative*
/// fronts above them, which lie block-cyclically on ever larger groups of ranks.
///
/// A. Gupta, G. Karypis and V. Kumar, "Highly scalable parallel algorithms for sparse matrix
/// factorization", IEEE Transactions on Parallel and Distributed Systems 8 (1997).
class RankFactor final : public Factor {
 public:
  /// All must outlive this object. `subforest` is the factor of the rank's own subtrees, and
  /// `first_row` the first of the caller's rows here. The meter's listener must be the alarm's.
  RankFactor(const Communicator& communicator, const RankPart& part, const RankLayout& layout,
             TreeFactor& subforest, Alarm& alarm, Index first_row)
      : communicator_(communicator),
        part_(part),
        layout_(layout),
        subforest_(subforest),
        alarm_(alarm),
        first_row_(first_row) {}

  /// Collective on the node, and the first call. Ranks that feed GPUs put their scratch where the
  /// others can read it.
  void share_memory(const Communicator& node, bool feeds_gpu);

  /// Call before each factorization. It takes the memory that is still needed, and says which
  /// device helps with the cooperative fronts; that may be null.
  void reserve(DenseDevice* device);
  /// The host memory that `reserve` has yet to take.
  [[nodiscard]] Count unreserved_bytes() const;

  /// The result means nothing if any rank's GPU has failed by then.
  Pivots factor(const Values& values, Meter& meter) override;
  void solve(System system, ConstVectors b, Vectors x) override;
  void copy_diagonal(Scalar* diagonal) override;
  void visit_panels(Workers& workers, const VisitPanel& visit) override;

  /// In the latest factorization.
  [[nodiscard]] Count bytes_sent() const { return bytes_sent_; }

 private:
  /// What the factorizations need, taken once.
  struct Workspace {
    explicit Workspace(RankFactor& owner);

    Buffer values;
    Mover mover;
    Buffer arena;
    Buffer own_scratch;
    ThreadTeam team;
    Messages updates;
    Pipeline pipeline;
    std::vector<Pivots> pivots_by_rank;
  };

  /// What solves for up to `columns` vectors at a time need. It is kept for the next.
  struct SolveWorkspace {
    SolveWorkspace(const RankFactor& owner, Index most_columns);

    Index columns;
    Buffer vectors;
    Mover mover;
    Sweeper sweeper;
  };

  [[nodiscard]] LocalFront front(std::size_t s) const {
    return {part_.shares[s], layout_.shares[s], workspace_->arena.data()};
  }

  /// The device, if the share's arithmetic is to go there and count as its own.
  DenseDevice* offload(std::size_t s);

  void reserve_solve(Index columns);
  /// These go through all of their messages even if the subforest fails, which they note.
  void sweep_forward(View y, std::exception_ptr& failure);
  void sweep_backward(View y, std::exception_ptr& failure);

  const Communicator& communicator_;
  const RankPart& part_;
  const RankLayout& layout_;
  TreeFactor& subforest_;
  Alarm& alarm_;
  Index first_row_;
  DenseDevice* device_ = nullptr;
  std::optional<NodeMemory> node_memory_;
  std::optional<Workspace> workspace_;
  std::optional<SolveWorkspace> solve_workspace_;
  Count bytes_sent_ = 0;
};

}  // namespace cholfact::mpi
