#pragma once

#include "algorithms/analysed_pattern.hpp"

namespace cholfact {

/// An analysis in the form that belongs to no processor, with no maps.
struct WholeAnalysis {
  /// It may throw MiscountedFront.
  [[nodiscard]] AssemblyTree tree(Workers& workers) const;

  SymmetricMatrix pattern;
  SupernodePartition partition;
  /// As AssemblyTree::dictated.
  Permutation dictated;
};

struct GatheredAnalysis : WholeAnalysis {
  /// For each entry of the pattern, its index among the AnalysedPattern::entries of all processes.
  Array<Count> sources;
};

/// Collective. Only the leader gets it.
GatheredAnalysis gather_analysis(const Processes& processes, const AnalysedPattern& pattern,
                                 int threads);

}  // namespace cholfact
