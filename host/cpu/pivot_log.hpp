#pragma once

#include <atomic>
#include <cmath>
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
  explicit PivotLog(const AssemblyTree& tree) : tree_(tree), logarithms_(tree.front_count()) {}

  void reset() { first_bad_ = tree_.n(); }

  /// pivot_at(j) is the diagonal entry at position j. A front's columns must come in order.
  template <class PivotAt>
  void note(Index f, Range columns, const PivotAt& pivot_at) {
    double sum = 0;
    for (Index j = columns.begin; j < columns.end; ++j) {
      sum += std::log(pivot_at(j));
      if (!std::isfinite(sum)) return note_bad(tree_.fronts[f].first_column + j);
    }
    logarithms_[f] = sum + (columns.begin == 0 ? 0 : logarithms_[f]);
  }

  void note_bad(Index column) {
    Index known = first_bad_;
    while (column < known && !first_bad_.compare_exchange_weak(known, column)) {
    }
  }

  /// Whether a front comes after a bad pivot. All others must be factored, so that the first bad
  /// pivot is found whatever the timing.
  [[nodiscard]] bool is_moot(Index f) const {
    return tree_.fronts[f].first_column > first_bad_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] Pivots outcome() const {
    if (first_bad_ < tree_.n()) return {first_bad_, 0};
    const long double sum = std::accumulate(logarithms_.begin(), logarithms_.end(), 0.0L);
    return {none, static_cast<double>(2 * sum)};
  }

 private:
  const AssemblyTree& tree_;
  std::vector<double> logarithms_;
  std::atomic<Index> first_bad_ = 0;
};

}  // namespace cholfact
