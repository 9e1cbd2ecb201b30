#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/arithmetic.hpp"

namespace cholfact {

/// The rule for a pivot: it is accepted if it is positive and finite. The same test serves for its
/// square root, the diagonal entry of L. A bad pivot spoils only later columns, so a factorization
/// may run on past one, and its diagonal is judged afterwards.
inline bool is_good_pivot(Scalar pivot) {
  return pivot > 0 && std::isfinite(pivot);
}

/// What some of the diagonal entries of L amount to. The bits of `logdet` depend on the order in
/// which they are added, so callers keep to a fixed one.
template <class Sum>
struct PivotSummary {
  static constexpr Index all_good = std::numeric_limits<Index>::max();

  void add(Index column, Scalar l_jj) {
    if (is_good_pivot(l_jj)) {
      logdet += 2 * std::log(l_jj);
    } else {
      first_bad = std::min(first_bad, column);
    }
  }

  Index first_bad = all_good;
  Sum logdet = 0;
};

/// How a factorization ended.
struct Pivots {
  /// The row of A whose pivot is the first bad one in the order of elimination, or `none`.
  Index failed_row = none;
  /// Of A, if no row failed.
  double logdet = 0;
};

}  // namespace cholfact
