#pragma once

#include <optional>
#include <vector>

#include "analysis/steps/analysis_run.hpp"
#include "parts/divide.hpp"

namespace cholfact::mpi {

struct DividedAnalysis {
  std::vector<RankPart> parts;
  /// `predicted_bytes` is the peak of this analysis.
  Statistics statistics;
  /// As AssemblyTree::dictated.
  Permutation dictated;
};

/// Orders a valid pattern, and divides its symbolic factor among the layout's ranks. The
/// costs are by default those of the processor that this process would use. With others, the
/// supernodes are the CPU's.
DividedAnalysis analyse_and_divide(const SymmetricMatrix& pattern, const InputLayout& layout,
                                   const Options& options, AnalysisRun& run,
                                   std::optional<SharingCosts> costs = {});

/// What one rank has from an analysis. Any number of its solvers share it.
struct RankAnalysis {
  RankPart part;
  /// `predicted_bytes` is the peak of the analysis on this rank.
  Statistics statistics;
  OwnRows own;
  /// The offsets of those rows, from 0.
  std::vector<Count> starts;
  std::optional<SpreadMirrors> mirrors;
  /// On rank 0, as AssemblyTree::dictated.
  Permutation dictated;
  /// The same on all ranks, and different for each analysis that their rank 0 has made.
  Count serial_number = 0;
};

/// Collective. Rank 0 analyses the ranks' rows, sends each rank its part, and forgets the rest.
RankAnalysis analyse_together(const Communicator& communicator, RowsView rows,
                              const Options& options, AnalysisRun& run,
                              std::optional<SharingCosts> costs = {});

}  // namespace cholfact::mpi
