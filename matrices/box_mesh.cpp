#include <algorithm>

#include "mesh.hpp"

namespace cholfact::matrices {

Mesh box_mesh(std::array<Index, 3> cubes) {
  const std::array<Index, 3> step{1, cubes[0] + 1, (cubes[0] + 1) * (cubes[1] + 1)};
  Mesh mesh;
  for (Index corner = 0; corner < step[2] * (cubes[2] + 1); ++corner) {
    const Index x = corner % step[1];
    const Index y = corner % step[2] / step[1];
    const Index z = corner / step[2];
    mesh.points.push_back({1.0 * x, 1.0 * y, 1.0 * z});
    if (x == cubes[0] || y == cubes[1] || z == cubes[2]) continue;

    // Each order of the three axes is a path along edges to the far corner, and so a tetrahedron.
    std::array<Index, 3> path = step;
    do {
      mesh.tetrahedra.push_back({corner, corner + path[0], corner + path[0] + path[1],
                                 corner + path[0] + path[1] + path[2]});
    } while (std::next_permutation(path.begin(), path.end()));
  }
  return mesh;
}

}  // namespace cholfact::matrices
