#pragma once

#include "analysis/ordering/dissection/coarsening.hpp"
#include "analysis/ordering/dissection/separation.hpp"

// Separators by way of edge cuts. A coarse vertex with one long edge across counts fully towards a
// separator, although a single fine vertex would do. So coarse separators say little in a graph
// with many long edges, whereas an edge cut has its true strength on every level.
namespace cholfact::dissection {

/// For each arc, about what it adds to a separator if it is cut: the less of its two ends' weights,
/// where each is shared among that end's edges. So a cut runs past hubs.
Array<float> strengths_for_cutting(const Graph& graph, Workers& workers);

/// Two sides with nothing between them.
struct Bisection {
  /// As cost_of, with the cut in the separator's place.
  [[nodiscard]] double cost() const;

  Array<Side> side;
  std::array<Index, 2> weight{};
  /// The strength of the edges that join the sides.
  double cut = 0;
};

/// Grows one side of a connected graph from this vertex, and refines the best state on the way.
Bisection grow_bisection(Level level, Index seed);

/// Carries the bisection of a coarser graph over to this one, and improves it by the passes of C.
/// M. Fiduccia and R. M. Mattheyses, "A linear-time heuristic for improving network partitions",
/// Design Automation Conference (1982).
Bisection refine_bisection(Level level, const Bisection& coarse, std::span<const Index> holder);

/// Takes one end of each cut edge into a separator: the end that has more of them for its weight.
Separation cover_cut(const Graph& graph, Bisection bisection);

}  // namespace cholfact::dissection
