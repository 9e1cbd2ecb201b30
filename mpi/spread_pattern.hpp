#pragma once

#include "algorithms/analysed_pattern.hpp"
#include "parts/analysis.hpp"

namespace cholfact::mpi {

/// The analysed pattern across ranks. Each has the entries that it assembles, whoever gave them. A
/// product with A brings them their values and their rows of x, and returns its partial sums to the
/// callers' rows, so no rank needs a whole vector.
class SpreadPattern final : public AnalysedPattern {
 public:
  /// Both must outlive this object.
  SpreadPattern(const Communicator& communicator, const RankAnalysis& analysis)
      : communicator_(communicator), analysis_(analysis) {}

  [[nodiscard]] Permutation gather_permutation() const override;
  [[nodiscard]] const Permutation& dictated() const override { return analysis_.dictated; }
  [[nodiscard]] std::vector<RowAndColumn> entries() const override;
  void check_finite(std::span<const Scalar> values) const override;
  [[nodiscard]] std::unique_ptr<PatternOperator> with(const Values& values,
                                                      int threads) const override;
  [[nodiscard]] const std::vector<Supernode>& fronts() const override { return analysis_.fronts; }
  void return_entries(std::span<const Scalar> all, Scalar* callers) const override;

 private:
  const Communicator& communicator_;
  const RankAnalysis& analysis_;
};

}  // namespace cholfact::mpi
