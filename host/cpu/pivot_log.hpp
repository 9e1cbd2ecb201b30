#pragma once

#include <atomic>
#include <vector>

#include "factor/assembly.hpp"
#include "factor/host_panels.hpp"
#include "factor/tree_factor.hpp"
#include "support/array.hpp"

namespace cholfact {

/// Takes note of the diagonal of L as workers finish its parts. The outcome depends neither on the
/// order of the fronts nor on who had them.
class PivotLog {
 public:
  /// The tree must outlive this object.
  PivotLog(const AssemblyTree& tree, int workers)
      : tree_(tree), logdets_(tree.front_count()), by_worker_(workers) {}

  /// Starts on the factor of these values.
  void reset(const Values& values) {
    values_ = values;
    signs_.resize(values.pivoting != nullptr ? tree_.n() : 0);
    first_bad_ = tree_.n();
    std::ranges::fill(by_worker_, Seen());
  }

  /// For a signed factorization: the guides of a front's pivots at these positions.
  void copy_guides(Index f, Range columns, Scalar* guides) const {
    for (Index j = columns.begin; j < columns.end; ++j)
      *guides++ = guide_of(tree_.fronts[f].first_column + j);
  }

  /// Those of the columns that have been noted, as 1 or -1. Empty without signs.
  [[nodiscard]] std::span<const Scalar> signs() const { return signs_; }

  /// In place of noting the columns.
  void take_signs(const HostPanels& panels) { panels.copy_signs(signs_.data()); }

  /// As a Block takes them for these positions. Null if none is negative.
  [[nodiscard]] const Scalar* signs_of(Index f, Range columns) const {
    if (signs_.empty()) return nullptr;
    const auto some = signs().subspan(tree_.fronts[f].first_column + columns.begin, columns.size());
    return std::ranges::count(some, -1) > 0 ? some.data() : nullptr;
  }

  /// diagonal_at(j) is the entry at position j. A front's columns must come in order. Returns
  /// whether all of these are good.
  template <class DiagonalAt>
  bool note(int worker, Index f, Range columns, const DiagonalAt& diagonal_at) {
    const auto entries = FrontEntries::of(tree_, f);
    Pivots pivots;
    // One logarithm serves many entries. No square root takes this product out of range.
    Scalar product = 1;
    for (Index j = columns.begin; j < columns.end; ++j) {
      const Scalar l_jj = diagonal_at(j);
      const PivotPlace place{tree_.fronts[f].first_column + j};
      if (!signs_.empty()) signs_[place.column] = std::copysign(1.0, l_jj);
      if (signs_.empty() ? pivots.judge(place, l_jj, entries.diagonal_entry(values_, j, j))
                         : pivots.judge_signed(place, l_jj, guide_of(place.column)))
        product *= std::abs(l_jj);
      if (j + 1 < columns.end && product > 0x1p-400 && product < 0x1p400) continue;
      pivots.logdet += 2 * std::log(std::exchange(product, 1));
    }
    logdets_[f] = pivots.logdet.high + (columns.begin == 0 ? 0 : logdets_[f]);
    by_worker_[worker].pivots.add(pivots);
    note_bad(pivots.first_bad.column);
    return pivots.first_bad.column >= tree_.n();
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

  [[nodiscard]] Pivots outcome() const {
    Pivots all;
    for (const Seen& seen : by_worker_) all.add(seen.pivots);
    all.first_bad = pivot_place(tree_, first_bad_);
    all.smallest = pivot_place(tree_, all.smallest.column);
    DoubleDouble logdet;
    for (const double part : logdets_) logdet += part;
    all.logdet = {logdet.rounded()};
    return all;
  }

 private:
  [[nodiscard]] Scalar guide_of(Index column) const {
    return values_.pivoting->guides[tree_.permutation[column]];
  }

  /// Its places have only their columns.
  struct alignas(64) Seen {
    Pivots pivots;
  };

  const AssemblyTree& tree_;
  Values values_;
  Array<Scalar> signs_;
  /// Each front's part.
  std::vector<double> logdets_;
  std::vector<Seen> by_worker_;
  std::atomic<Index> first_bad_ = 0;
};

}  // namespace cholfact
