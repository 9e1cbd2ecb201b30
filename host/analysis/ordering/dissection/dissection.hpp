#pragma once

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// Orders the vertices by nested dissection: a small separator that cuts the graph in two comes
/// last, and each side is ordered likewise. Separators are found on ever coarser copies of the
/// graph, and refined on the way back. The result depends on the graph alone.
///
/// A. George, "Nested dissection of a regular finite element mesh", SIAM J. Numer. Anal. 10 (1973);
/// G. Karypis and V. Kumar, "A fast and high quality multilevel scheme for partitioning irregular
/// graphs", SIAM J. Sci. Comput. 20 (1998).
Permutation nested_dissection(const Graph& graph, Workers& workers);

}  // namespace cholfact
