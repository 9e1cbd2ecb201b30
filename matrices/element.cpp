#include "element.hpp"

#include <cmath>

#include "cholfact/error.hpp"

namespace cholfact::matrices {
namespace {

constexpr double poisson = 0.3;
constexpr double lambda = poisson / ((1 + poisson) * (1 - 2 * poisson));
constexpr double mu = 1 / (2 * (1 + poisson));

Point minus(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// Barycentric coordinate c of quadrature point q. The rule is exact for quadratics, and so for the
/// products of gradients here.
double coordinate(int q, int c) {
  return (5 + (q == c ? 3 : -1) * std::sqrt(5.0)) / 20;
}

}  // namespace

Element::Element(const std::array<Point, 4>& corners) {
  // The gradient of a barycentric coordinate is normal to the opposite face.
  std::array<Point, 4> slopes{};
  for (int c = 0; c < 4; ++c) {
    const Point& base = corners[(c + 1) % 4];
    slopes[c] = cross(minus(corners[(c + 2) % 4], base), minus(corners[(c + 3) % 4], base));
    const double six_volumes = dot(slopes[c], minus(corners[c], base));
    if (!std::isnormal(six_volumes)) {
      throw Error(ErrorKind::bad_input, "the mesh has a tetrahedron without volume");
    }
    for (double& component : slopes[c]) component /= six_volumes;
    volume_ = std::abs(six_volumes) / 6;
  }

  // The shape functions are l_a (2 l_a - 1) at corners and 4 l_a l_b on edges.
  for (int q = 0; q < 4; ++q) {
    for (int node = 0; node < element_nodes; ++node) {
      const auto [a, b] = node_corners[node];
      for (int d = 0; d < 3; ++d) {
        gradients_[q][node][d] =
            a == b ? (4 * coordinate(q, a) - 1) * slopes[a][d]
                   : 4 * (coordinate(q, a) * slopes[b][d] + coordinate(q, b) * slopes[a][d]);
      }
    }
  }
}

Block Element::stiffness(int row_node, int column_node) const {
  const double weight = volume_ / 4;
  Block block{};
  for (const auto& at_point : gradients_) {
    const Point& u = at_point[row_node];
    const Point& v = at_point[column_node];
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) block[i][j] += weight * (lambda * u[i] * v[j] + mu * u[j] * v[i]);
      block[i][i] += weight * mu * dot(u, v);
    }
  }
  return block;
}

}  // namespace cholfact::matrices
