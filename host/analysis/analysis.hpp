#pragma once

#include <functional>

#include "analysis/ordering/choice.hpp"
#include "analysis/symbolic/assembly_tree.hpp"

namespace cholfact {

/// What an analysis keeps so that it can be revised. It is empty unless it dissected the pattern.
struct RowRecords {
  [[nodiscard]] Count bytes() const { return bytes_of(hashes, column_counts); }

  /// Both for each row of A.
  Array<RowHash> hashes;
  Array<Index> column_counts;
  /// The flops for each row that the latest analysis from scratch came to.
  double flops_per_row = 0;
};

/// All that follows from a pattern and the options. Nothing changes it once a solver has it, so any
/// number of factors can share it.
struct Analysis {
  AssemblyTree tree;
  /// `predicted_bytes` is the peak of the ordering.
  Statistics statistics;
  RowRecords records;
  /// Whether the supernodes were grouped for a GPU.
  bool suits_gpu = false;
};

/// The grouping of L's columns into supernodes that suits a CPU.
SupernodePartition supernodes_for_cpu(const Elimination& elimination, Workers& workers);

/// What an analysis needs to know of the processor that will factor.
struct Processor {
  std::function<SupernodePartition(const Elimination&, Workers&)> group = supernodes_for_cpu;
  IsForGpu is_gpu = nullptr;
};

/// An analysis without the fronts' rows and maps.
struct Outline {
  SupernodePartition partition;
  /// As AssemblyTree::dictated.
  Permutation dictated;
  Statistics statistics;
  RowRecords records;
  /// As AssemblyTree::kept.
  Index kept = 0;
};

/// Gives the analysis that a file holds, or throws if that is not this pattern's.
using Rebuild = std::function<Analysis(Pattern, Workers&)>;

/// Orders a valid pattern, counts the fill, and groups the columns into supernodes.
Outline outline_pattern(Pattern a, const Options& options, AnalysisRun& run,
                        const Processor& processor, const Search& search = nested_dissection);

/// Throws a resource error if the flops have overflowed.
void check_flops(const Statistics& statistics);

/// Makes the outline, and finds each front's rows and maps. It throws a resource error if that
/// cannot fit in memory.
///
/// These are the symbolic steps of the multifrontal method: I. S. Duff and J. K. Reid, "The
/// multifrontal solution of indefinite sparse symmetric linear equations", ACM TOMS 9 (1983).
Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options, AnalysisRun& run,
                         const Processor& processor = {});

}  // namespace cholfact
