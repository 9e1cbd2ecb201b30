#pragma once

#include "analysis/symbolic/assembly_tree.hpp"
#include "cholfact/solver.hpp"

namespace cholfact {

struct Analysis {
  AssemblyTree tree;
  /// Has what the pattern and the options decide. `predicted_bytes` is the peak of the ordering.
  Statistics statistics;
};

/// The processor whose costs decide which supernodes merge. Ranks keep to the CPU's: each decides
/// on a GPU for itself, and their hosts assemble the fronts that they share.
enum class Merging { for_cpu, for_gpu_if_used };

/// Orders a valid pattern and finds its fronts.
Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options,
                         Merging merging = Merging::for_cpu);

}  // namespace cholfact
