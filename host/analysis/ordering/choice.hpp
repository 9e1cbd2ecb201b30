#pragma once

#include "analysis/ordering/dissection/dissection.hpp"
#include "analysis/ordering/effort.hpp"
#include "analysis/steps/analysis_run.hpp"
#include "analysis/symbolic/elimination.hpp"

namespace cholfact {

/// Gives what nested_dissection does, perhaps with the help of other processes.
using Search = std::function<Permutation(const Graph&, Workers&, Index largest_leaf)>;

struct ChosenOrdering {
  /// Never Ordering::automatic.
  Ordering method = Ordering::natural;
  Elimination elimination;
  /// An estimate of the most memory that making it took.
  Count peak_bytes = 0;
  /// Empty unless the pattern was dissected.
  Array<RowHash> row_hashes{};  // NOLINT(readability-redundant-member-init)
};

/// Orders the pattern as the options say, and counts the fill that results.
ChosenOrdering choose_ordering(Pattern pattern, const Options& options, AnalysisRun& run,
                               const IsForGpu& is_for_gpu = nullptr,
                               const Search& search = nested_dissection);

}  // namespace cholfact
