#pragma once

#include "analysis/symbolic/elimination.hpp"
#include "cholfact/solver.hpp"

namespace cholfact {

struct ChosenOrdering {
  /// Never Ordering::automatic.
  Ordering method = Ordering::natural;
  Elimination elimination;
  /// An estimate of the most memory that making it took.
  Count peak_bytes = 0;
};

/// Orders the pattern as the options say, and counts the fill that results.
ChosenOrdering choose_ordering(Pattern pattern, const Options& options, Workers& workers);

}  // namespace cholfact
