#pragma once

#include "analysis/ordering/dissection/parts.hpp"

// Nested dissection: a small separator that cuts the graph in two comes last, and each side is
// ordered likewise. The results depend on the graph alone.
//
// A. George, "Nested dissection of a regular finite element mesh", SIAM J. Numer. Anal. 10 (1973).
namespace cholfact {

constexpr Index usual_largest_leaf = 128;

/// Searches each part for its separator, mostly on ever coarser copies of the graph, with
/// refinement on the way back. Parts of up to `largest_leaf` vertices are left to minimum degree.
///
/// G. Karypis and V. Kumar, "A fast and high quality multilevel scheme for partitioning irregular
/// graphs", SIAM J. Sci. Comput. 20 (1998).
Permutation nested_dissection(const Graph& graph, Workers& workers,
                              Index largest_leaf = usual_largest_leaf);

/// The same within each part of a division. The parts come in turn, and then the other vertices in
/// their order.
Permutation dissect_parts(const Graph& graph, const dissection::Division& division,
                          Workers& workers);

struct QuickDissection {
  Permutation order;
  /// Whether no edge lies within a level, as in a stencil of five or seven points. A search rarely
  /// finds better separators than those.
  bool has_thin_levels = false;
};

/// Cuts along the levels of a few landmarks, which takes about a sixth of the time.
QuickDissection quick_dissection(const Graph& graph, Workers& workers);

}  // namespace cholfact
