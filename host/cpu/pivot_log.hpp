#pragma once

#include <atomic>
#include <numeric>
#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/pivots.hpp"

namespace cholfact {

/// Takes note of the diagonal of L as threads finish its parts. The outcome does not depend on the
/// order of the fronts.
class PivotLog {
 public:
  /// The tree must outlive this object.
  explicit PivotLog(const AssemblyTree& tree) : tree_(tree), logdets_(tree.front_count()) {}

  void reset() { first_bad_ = tree_.n(); }

  /// diagonal_at(j) is the entry at position j. A front's columns must come in order. Returns
  /// whether all of these are good.
  template <class DiagonalAt>
  bool note(Index f, Range columns, const DiagonalAt& diagonal_at) {
    PivotSummary<double> summary;
    for (Index j = columns.begin; j < columns.end; ++j) {
      summary.add(tree_.fronts[f].first_column + j, diagonal_at(j));
    }
    logdets_[f] = summary.logdet + (columns.begin == 0 ? 0 : logdets_[f]);
    note_bad(summary.first_bad);
    return summary.first_bad == summary.all_good;
  }

  void note_bad(Index column) {
    Index known = first_bad_;
    while (column < known && !first_bad_.compare_exchange_weak(known, column)) {
    }
  }

  /// Whether a front comes after a bad pivot, and so need not be factored. All others must be, so
  /// that the first bad pivot is found whatever the timing.
  [[nodiscard]] bool follows_bad(Index f) const {
    return tree_.fronts[f].first_column > first_bad_.load(std::memory_order_relaxed);
  }

  /// A column of L, or `none`.
  [[nodiscard]] Index first_bad() const {
    return first_bad_ < tree_.n() ? first_bad_.load() : none;
  }

  [[nodiscard]] double logdet() const {
    return static_cast<double>(std::accumulate(logdets_.begin(), logdets_.end(), 0.0L));
  }

 private:
  const AssemblyTree& tree_;
  /// Each front's part.
  std::vector<double> logdets_;
  std::atomic<Index> first_bad_ = 0;
};

}  // namespace cholfact
