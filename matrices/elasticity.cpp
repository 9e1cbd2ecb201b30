#include "elasticity.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "element.hpp"

namespace cholfact::matrices {
namespace {

constexpr Index clamped = -1;

/// Nodes at this x or below are clamped.
double clamping_plane(const Mesh& mesh) {
  double plane = std::numeric_limits<double>::max();
  double far_end = std::numeric_limits<double>::lowest();
  for (const Tetrahedron& corners : mesh.tetrahedra) {
    std::array<double, 4> x{};
    for (int c = 0; c < 4; ++c) x[c] = mesh.points[corners[c]][0];
    std::sort(x.begin(), x.end());
    plane = std::min(plane, x[2]);
    far_end = std::max(far_end, x[3]);
  }
  // Meshers leave the points of a flat face a rounding error apart.
  return plane + 1e-9 * (far_end - plane);
}

template <class Item>
void sort_unique(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

template <class Item>
Index position_in(const std::vector<Item>& sorted, const Item& item) {
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), item);
  return found != sorted.end() && *found == item ? static_cast<Index>(found - sorted.begin())
                                                 : clamped;
}

struct Nodes {
  Index count = 0;
  /// The number of each node of each element, or `clamped`.
  std::vector<std::array<Index, element_nodes>> of_element;
};

/// Elements share a node when it lies between the same two points.
Nodes number_free_nodes(const Mesh& mesh, Support support) {
  const auto ends = [](const Tetrahedron& corners, int node) -> std::pair<Index, Index> {
    return std::minmax(corners[node_corners[node][0]], corners[node_corners[node][1]]);
  };
  const double plane =
      support == Support::clamped ? clamping_plane(mesh) : std::numeric_limits<double>::lowest();
  std::vector<std::pair<Index, Index>> free_nodes;
  for (const Tetrahedron& corners : mesh.tetrahedra) {
    for (int node = 0; node < element_nodes; ++node) {
      const auto [a, b] = ends(corners, node);
      if ((mesh.points[a][0] + mesh.points[b][0]) / 2 > plane) free_nodes.emplace_back(a, b);
    }
  }
  sort_unique(free_nodes);

  Nodes nodes{static_cast<Index>(free_nodes.size()), {}};
  for (const Tetrahedron& corners : mesh.tetrahedra) {
    auto& numbers = nodes.of_element.emplace_back();
    for (int node = 0; node < element_nodes; ++node) {
      numbers[node] = position_in(free_nodes, ends(corners, node));
    }
  }
  return nodes;
}

/// Calls visit(a, b) for the pairs of an element's nodes that fall in the lower triangle.
template <class Visit>
void for_each_lower_pair(const std::array<Index, element_nodes>& numbers, const Visit& visit) {
  for (int b = 0; b < element_nodes; ++b) {
    for (int a = 0; a < element_nodes; ++a) {
      if (numbers[b] != clamped && numbers[a] >= numbers[b]) visit(a, b);
    }
  }
}

/// For each node, itself and the later nodes that share an element with it.
std::vector<std::vector<Index>> later_neighbours(const Nodes& nodes) {
  std::vector<std::vector<Index>> neighbours(nodes.count);
  for (const auto& numbers : nodes.of_element) {
    for_each_lower_pair(numbers,
                        [&](int a, int b) { neighbours[numbers[b]].push_back(numbers[a]); });
  }
  for (std::vector<Index>& list : neighbours) sort_unique(list);
  return neighbours;
}

SymmetricMatrix zero_blocks(const std::vector<std::vector<Index>>& neighbours) {
  SymmetricMatrix a;
  a.n = 3 * static_cast<Index>(neighbours.size());
  for (Index column = 0; column < a.n; ++column) {
    for (const Index node : neighbours[column / 3]) {
      for (Index row = std::max(3 * node, column); row < 3 * node + 3; ++row) a.rows.push_back(row);
    }
    a.column_start.push_back(std::ssize(a.rows));
  }
  a.values.resize(a.rows.size());
  return a;
}

/// Adds to the block that is number `slot` in the columns of a node; slot 0 is on the diagonal.
void add_block(SymmetricMatrix& a, Index node, Index slot, const Block& block) {
  for (int j = 0; j < 3; ++j) {
    for (int i = slot == 0 ? j : 0; i < 3; ++i) {
      a.values[a.column_start[3 * node + j] + (3 * slot + i - j)] += block[i][j];
    }
  }
}

}  // namespace

SymmetricMatrix elasticity(const Mesh& mesh, Support support) {
  const Nodes nodes = number_free_nodes(mesh, support);
  const auto neighbours = later_neighbours(nodes);
  SymmetricMatrix stiffness = zero_blocks(neighbours);
  for (std::size_t e = 0; e < mesh.tetrahedra.size(); ++e) {
    const auto point = [&](int corner) { return mesh.points[mesh.tetrahedra[e][corner]]; };
    const Element element({point(0), point(1), point(2), point(3)});
    const auto& numbers = nodes.of_element[e];
    for_each_lower_pair(numbers, [&](int a, int b) {
      add_block(stiffness, numbers[b], position_in(neighbours[numbers[b]], numbers[a]),
                element.stiffness(a, b));
    });
  }
  return stiffness;
}

}  // namespace cholfact::matrices
