#pragma once

#include <array>

#include "mesh.hpp"

namespace cholfact::matrices {

constexpr int element_nodes = 10;

/// The two corners that each node of a ten-node tetrahedron lies midway between.
constexpr std::array<std::array<int, 2>, element_nodes> node_corners{
    {{0, 0}, {1, 1}, {2, 2}, {3, 3}, {0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};

/// How the displacement of one node (the columns) loads another (the rows).
using Block = std::array<Point, 3>;

/// A straight ten-node tetrahedron of a linear elastic material with E = 1 and nu = 0.3.
class Element {
 public:
  /// Throws a bad-input error if the corners lie in a plane.
  explicit Element(const std::array<Point, 4>& corners);

  [[nodiscard]] Block stiffness(int row_node, int column_node) const;

 private:
  double volume_;
  /// The gradient of each shape function at each of four quadrature points.
  std::array<std::array<Point, element_nodes>, 4> gradients_{};
};

}  // namespace cholfact::matrices
