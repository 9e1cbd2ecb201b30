#pragma once

#include "cholfact/solver.hpp"
#include "symbolic/assembly_tree.hpp"

namespace cholfact {

struct Analysis {
  AssemblyTree tree;
  /// Has what the pattern and the options decide. `predicted_bytes` is the peak of the ordering.
  Statistics statistics;
};

/// Orders a valid pattern and finds its fronts.
Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options);

}  // namespace cholfact
