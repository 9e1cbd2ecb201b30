#pragma once

#include "cholfact/solver.hpp"
#include "symbolic/elimination.hpp"

namespace cholfact {

struct ChosenOrdering {
  /// Never Ordering::automatic.
  Ordering method = Ordering::natural;
  Elimination elimination;
};

/// Orders the graph as the options say, and counts the fill that results.
ChosenOrdering choose_ordering(const Graph& graph, const Options& options);

}  // namespace cholfact
