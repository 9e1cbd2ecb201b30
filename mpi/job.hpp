#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cholfact/mpi.hpp"
#include "parts/analysis.hpp"
#include "rank_factor.hpp"

namespace cholfact::mpi {

/// Everything that belongs to one analysed pattern, on one rank. What is not const is collective.
class Job {
 public:
  /// The communicators must outlive this object. `node` has the ranks that share this one's memory.
  Job(const Communicator& communicator, const Communicator& node, RankAnalysis analysis,
      const Options& options);

  void factorize(const Values& values);

  /// Refuses rows that are not the analysed ones.
  void check_pattern(std::span<const Count> starts, std::span<const Index> indices);

  /// These return the number of columns, which a rank without rows need not know.
  Index solve(System system, ConstVectors b, Vectors x);
  Index solve(std::span<const Scalar> b, std::span<Scalar> x);

  [[nodiscard]] std::vector<Scalar> pivots();
  [[nodiscard]] TriangularMatrix l();
  [[nodiscard]] Permutation permutation();

  [[nodiscard]] bool has_factor() const { return logdet_.has_value(); }
  [[nodiscard]] Index own_rows() const { return static_cast<Index>(rows_.start.size() - 1); }
  [[nodiscard]] double logdet() const;
  [[nodiscard]] Statistics statistics();
  [[nodiscard]] RankLoad load() const { return load_; }
  [[nodiscard]] const RankFactor& factor() const { return *factor_; }

 private:
  void refresh_accel_statistics();
  [[noreturn]] void explain_failure(std::span<const Scalar> values, Index failed_row) const;

  const Communicator& communicator_;
  const Communicator& node_;
  OwnRows rows_;
  Permutation dictated_;
  Statistics statistics_;
  RankLoad load_;
  std::optional<RankFactor> factor_;
  /// Whether a factorization has got as far as taking its memory.
  bool has_memory_ = false;
  /// Set while there is a factor.
  std::optional<double> logdet_;
};

}  // namespace cholfact::mpi
