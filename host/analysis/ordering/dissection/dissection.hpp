#pragma once

#include "analysis/ordering/dissection/landmarks.hpp"
#include "analysis/ordering/dissection/parts.hpp"
#include "analysis/ordering/dissection/separator_finder.hpp"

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

/// A nested dissection that is under way, so that other processes can go on with its parts.
struct PartialOrder {
  /// Some places in the order, whose vertices are still to be dissected. Until then they increase.
  struct Part {
    Range places;
    dissection::Lineage lineage;
  };

  static auto members(auto& self) { return std::tie(self.order, self.parts); }

  Permutation order;
  std::vector<Part> parts;
};

/// Finds the first separator of `nested_dissection`, or all if the graph is small.
PartialOrder begin_search(const Graph& graph, Workers& workers, Index largest_leaf);

/// Some vertices of a graph with their lists, and their other neighbours.
struct Excerpt {
  static auto members(auto& self) { return std::tie(self.graph, self.names); }

  Graph graph;
  /// The number of each of its vertices in the whole graph.
  Array<Index> names;
};

enum class Extent { one_cut, whole };

/// Goes on with each part, and replaces it with those that remain of it. The order is of the
/// excerpt's vertices.
void resume_search(const Excerpt& excerpt, PartialOrder& partial, Extent extent, Workers& workers,
                   Index largest_leaf);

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

/// Goes on with that in some parts. There is a point for each vertex of the excerpt: part after
/// part, and then those that are in none and keep their places.
Permutation resume_level_cuts(const Excerpt& excerpt, Array<dissection::Point> points,
                              std::span<const Range> parts, Workers& workers);

}  // namespace cholfact
