#pragma once

#include "cholfact/arrays.hpp"
#include "support/array.hpp"
#include "support/thread_team.hpp"

namespace cholfact {

/// A caller's triplets as a lower triangle in compressed columns, whose values are sums of theirs.
class Triplets {
 public:
  /// Throws a bad-input error for triplets that Solver::analyse_triplets refuses.
  Triplets(Index n, Indices rows, Indices columns, Format format);

  /// The pattern, counted from the format's base. It is no longer needed after the analysis.
  std::vector<Count> column_start;
  std::vector<Index> entry_rows;

  [[nodiscard]] Count count() const { return count_; }
  [[nodiscard]] Count entry_count() const { return std::ssize(term_start_) - 1; }
  [[nodiscard]] Count bytes() const { return bytes_of(term_start_, terms_); }

  /// Each sum is taken in the caller's order.
  void add_up(std::span<const Scalar> values, Scalar* sums, const ThreadTeam& team) const;

  /// Gives each triplet the value of its entry, or 0 if it is not read.
  void spread(const Scalar* entries, Scalar* values) const;

 private:
  Count count_;
  /// For each entry, its triplets.
  std::vector<Count> term_start_;
  Array<Count> terms_;
};

}  // namespace cholfact
