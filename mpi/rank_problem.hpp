#pragma once

#include "api/problem.hpp"
#include "cholfact/mpi.hpp"
#include "rank_factor.hpp"
#include "spread_pattern.hpp"

namespace cholfact::mpi {

/// One rank's part of a Problem. Making and destroying one are collective.
class RankProblem final : public Problem {
 public:
  /// Chooses this rank's device, and plans its work. The communicators must outlive it.
  static std::unique_ptr<RankProblem> plan(Ranks ranks, RankAnalysis analysis,
                                           const Options& options, int threads, AnalysisRun& run);

  /// Another, on the same ranks, that shares this one's analysis and plans.
  [[nodiscard]] std::unique_ptr<RankProblem> sibling(Ranks ranks, const Options& options) const;

  /// Whether the communicator has this one's ranks, in the same order.
  [[nodiscard]] bool is_on(const Communicator& communicator) const;

  [[nodiscard]] const RankAnalysis& analysis() const { return *planned_->analysis; }
  [[nodiscard]] RankLoad load() const { return load_; }
  [[nodiscard]] Count bytes_sent() const { return factor_.bytes_sent(); }

  [[nodiscard]] const OwnRows& own_rows() const override { return analysis().own; }
  [[nodiscard]] const AnalysedPattern& pattern() const override { return pattern_; }
  [[nodiscard]] Factor& factor() override { return factor_; }
  [[nodiscard]] FallbackFactor& own_factor() override { return *subforest_; }
  [[nodiscard]] Meter& meter() override { return meter_; }
  [[nodiscard]] double check_symmetry(StagedValues& values) const override;
  [[nodiscard]] std::unique_ptr<Problem> in_double(const Options& own,
                                                   std::string_view reason) const override;
  void release(std::string_view reason) override;
  void invert(const InverseParts& parts) override;
  [[nodiscard]] TriangularMatrix inverse_on_l() override;
  [[nodiscard]] Index kept() const override { return analysis().kept; }
  void copy_complement(Vectors s) override;
  void reserve() override;
  void update_statistics() override;
  [[nodiscard]] Statistics statistics() const override;
  [[nodiscard]] Count nnz_l() const override { return statistics_.nnz_l; }

 private:
  /// What siblings share.
  struct Planned {
    Planned(std::shared_ptr<const RankAnalysis> given, const Communicator& communicator,
            bool is_signed, Storage storage)
        : analysis(std::move(given)),
          plan(analysis->part, communicator.rank(),
               MessageSizes::for_blocks(analysis->statistics.block_size,
                                        communicator.longest_message()),
               is_signed, storage) {}

    [[nodiscard]] FurtherWork cooperative_work() const;

    std::shared_ptr<const RankAnalysis> analysis;
    RankPlan plan;
  };

  RankProblem(Ranks ranks, std::shared_ptr<const Planned> planned,
              std::unique_ptr<FallbackFactor> subforest, const Options& options, bool any_listens);

  /// The steps that follow the choice of a device. make_subforest() may throw. The sibling may be
  /// null.
  template <class MakeSubforest>
  static std::unique_ptr<RankProblem> make(Ranks ranks,
                                           const std::shared_ptr<const Planned>& planned,
                                           const Options& options,
                                           const MakeSubforest& make_subforest,
                                           const RankFactor* sibling);

  void predict_load(Index vectors);

  Ranks ranks_;
  std::shared_ptr<const Planned> planned_;
  SpreadPattern pattern_;
  std::unique_ptr<FallbackFactor> subforest_;
  Alarm alarm_;
  Meter meter_;
  RankFactor factor_;
  Statistics statistics_;
  RankLoad load_;
  /// Whether a factorization has got as far as taking its memory.
  bool has_memory_ = false;
};

}  // namespace cholfact::mpi
