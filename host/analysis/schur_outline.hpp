#pragma once

#include "analysis/analysis.hpp"

namespace cholfact {

/// As outline_pattern, for options with Schur rows. Those make up the last front, in their order,
/// and are *kept*: that front is assembled, but not factored. It has at most one child.
Outline outline_for_schur(Pattern a, const Options& options, AnalysisRun& run,
                          const Processor& processor, const Search& search);

/// The tree of such an outline without its last front, whose rows become the boundary. The
/// permutation is the identity.
AssemblyTree without_kept_front(const AssemblyTree& whole);

}  // namespace cholfact
