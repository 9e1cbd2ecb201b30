#pragma once

#include <functional>

#include "analysis/symbolic/assembly_tree.hpp"
#include "cholfact/solver.hpp"

namespace cholfact {

/// All that follows from a pattern and the options. Nothing changes it once a solver has it, so any
/// number of factors can share it.
struct Analysis {
  AssemblyTree tree;
  /// `predicted_bytes` is the peak of the ordering.
  Statistics statistics;
  /// Whether the supernodes were grouped for a GPU.
  bool suits_gpu = false;
};

/// Groups the columns of L into supernodes. Which grouping is best depends on the processor.
using FindSupernodes = std::function<SupernodePartition(const Elimination&, Workers&)>;

/// The grouping that suits a CPU.
SupernodePartition supernodes_for_cpu(const Elimination& elimination, Workers& workers);

/// Orders a valid pattern, counts the fill, groups the columns into supernodes, and finds each
/// front's rows and maps. It throws a resource error if that cannot fit in memory.
///
/// These are the symbolic steps of the multifrontal method: I. S. Duff and J. K. Reid, "The
/// multifrontal solution of indefinite sparse symmetric linear equations", ACM TOMS 9 (1983).
Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options,
                         const FindSupernodes& group = supernodes_for_cpu);

}  // namespace cholfact
