#pragma once

#include <array>
#include <string>
#include <vector>

#include "cholfact/types.hpp"

namespace cholfact::matrices {

using Point = std::array<double, 3>;
using Tetrahedron = std::array<Index, 4>;

struct Mesh {
  std::vector<Point> points;
  std::vector<Tetrahedron> tetrahedra;
};

/// A box of unit cubes, each cut into six tetrahedra around its diagonal from (0,0,0) to (1,1,1).
Mesh box_mesh(std::array<Index, 3> cubes);

/// Reads the tetrahedra of an ASCII Gmsh file of version 2 or 4.1. Of a ten-node tetrahedron it
/// keeps the corners.
Mesh read_gmsh(const std::string& path);

}  // namespace cholfact::matrices
