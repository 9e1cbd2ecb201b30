#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "analysis/graph/graph.hpp"

// Separators without a graph. Neighbours differ by at most one in their distance from a *landmark*,
// so the vertices at one distance separate any part of the graph. Once each vertex has its
// distances from a few landmarks, a dissection only counts and sorts points, as a k-d tree does. On
// a stencil it finds the best cuts, and on other meshes fair ones.
namespace cholfact::dissection {

constexpr int landmark_count = 6;

struct Point {
  /// Twice the distance from each landmark, plus one if the vertex has a neighbour farther away.
  /// Only such vertices are needed to separate. Very long distances are clipped.
  std::array<std::int16_t, landmark_count> levels;
  Index vertex;
};

struct Located {
  /// One for each vertex, in their order.
  Array<Point> points;
  /// Whether no edge joins two vertices at one distance.
  bool has_thin_levels = false;
};

/// Nothing if the graph is found not to be connected.
std::optional<Located> locate_vertices(const Graph& graph, Workers& workers);

}  // namespace cholfact::dissection
