#include "networks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace cholfact::matrices {
namespace {

/// It avoids the standard distributions, whose results differ from one library to the next.
class Random {
 public:
  Index below(Index end) { return static_cast<Index>(bits_() % end); }

  template <class Item>
  void shuffle(std::span<Item> items) {
    for (auto left = static_cast<Index>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::mt19937_64 bits_;
};

/// Nodes with some unknowns each, which are all coupled within a node and along an edge.
class Network {
 public:
  /// Returns the first of them.
  Index add_nodes(Index count, Index unknowns = 1) {
    const auto first = static_cast<Index>(first_row_.size() - 1);
    for (Index k = 0; k < count; ++k) first_row_.push_back(first_row_.back() + unknowns);
    return first;
  }

  /// Loops and repeated edges are ignored.
  void join(Index a, Index b) { edges_.emplace_back(std::minmax(a, b)); }

  /// The first nodes must be those of a grid. Returns their number.
  Index add_grid(Index side, int dimensions) {
    const auto count = static_cast<Index>(std::pow(side, dimensions));
    add_nodes(count);
    for (Index d = 0, step = 1; d < dimensions; ++d, step *= side) {
      for (Index v = 0; v < count; ++v) {
        if (v / step % side > 0) join(v - step, v);
      }
    }
    return count;
  }

  SymmetricMatrix laplacian() && {
    const auto nodes = static_cast<Index>(first_row_.size() - 1);
    for (Index v = 0; v < nodes; ++v) join(v, v);
    std::ranges::sort(edges_);
    edges_.erase(std::ranges::unique(edges_).begin(), edges_.end());

    SymmetricMatrix a;
    a.n = first_row_.back();
    std::vector<Scalar> diagonal(a.n, 1);
    for (Index v = 0; v < nodes; ++v) {
      const auto own = std::ranges::equal_range(edges_, v, {}, &Edge::first);
      for (Index j = first_row_[v]; j < first_row_[v + 1]; ++j) {
        for (const auto& [self, u] : own) {
          for (Index i = std::max(first_row_[u], j); i < first_row_[u + 1]; ++i) {
            a.rows.push_back(i);
            if (i == j) continue;
            ++diagonal[i];
            ++diagonal[j];
          }
        }
        a.column_start.push_back(std::ssize(a.rows));
      }
    }
    a.values.assign(a.rows.size(), -1);
    for (Index j = 0; j < a.n; ++j) a.values[a.column_start[j]] = diagonal[j];
    return a;
  }

 private:
  using Edge = std::pair<Index, Index>;

  std::vector<Index> first_row_{0};
  std::vector<Edge> edges_;
};

Index side_for(Index nodes, int dimensions) {
  return static_cast<Index>(std::max(std::lround(std::pow(nodes, 1.0 / dimensions)), 1L));
}

SymmetricMatrix cameras(Index points) {
  constexpr Index reach = 5;
  const Index side = std::max(side_for(points / 150, 2), reach);
  Network network;
  network.add_nodes(points, 3);
  const Index first_camera = network.add_nodes(side * side, 9);
  Random random;
  std::array<Index, reach * reach> near{};
  std::iota(near.begin(), near.end(), 0);
  for (Index point = 0; point < points; ++point) {
    const Index x = random.below(side - reach + 1);
    const Index y = random.below(side - reach + 1);
    random.shuffle<Index>(near);
    for (const Index k : std::span(near).first(5)) {
      network.join(point, first_camera + (y + k / reach) * side + x + k % reach);
    }
  }
  return std::move(network).laplacian();
}

SymmetricMatrix ratings(Index raters) {
  const Index items = raters / 50 + 1;
  Network network;
  network.add_nodes(raters + items);
  Random random;
  for (Index rater = 0; rater < raters; ++rater) {
    // The first items are the most popular.
    for (int k = 0; k < 6; ++k) network.join(rater, raters + random.below(1 + random.below(items)));
  }
  return std::move(network).laplacian();
}

SymmetricMatrix groups(Index size) {
  Network network;
  const Index points = network.add_grid(side_for(size, 2), 2);
  const Index count = points / 200 + 1;
  network.add_nodes(count);
  Random random;
  for (Index point = 0; point < points; ++point) network.join(point, points + random.below(count));
  return std::move(network).laplacian();
}

SymmetricMatrix shortcuts(Index size) {
  Network network;
  const Index points = network.add_grid(side_for(size, 2), 2);
  Random random;
  for (Index k = 0; k < points / 200; ++k) {
    const Index start = random.below(points);
    network.join(start, random.below(points));
  }
  return std::move(network).laplacian();
}

SymmetricMatrix cables(Index size) {
  Network network;
  const Index solid = network.add_grid(side_for(size / 10, 3), 3);
  network.add_nodes(9 * solid);
  Random random;
  for (Index link = solid; link < 10 * solid; ++link) {
    network.join(link, (link - solid) % 200 == 0 ? random.below(solid) : link - 1);
  }
  return std::move(network).laplacian();
}

/// Kruskal's algorithm on a lattice of triangles, with its edges in a random order.
SymmetricMatrix roads(Index size) {
  const Index side = side_for(size, 2);
  std::vector<std::pair<Index, Index>> lattice;
  for (Index v = 0; v < side * side; ++v) {
    if (v % side > 0) lattice.emplace_back(v, v - 1);
    if (v >= side) lattice.emplace_back(v, v - side);
    if (v % side > 0 && v >= side) lattice.emplace_back(v, v - side - 1);
  }
  std::vector<Index> link(Count{side} * side);
  std::iota(link.begin(), link.end(), 0);
  std::vector<Index> name = link;
  Random random;
  random.shuffle(std::span(lattice));
  random.shuffle(std::span(name));
  const auto root_of = [&](Index v) {
    while (link[v] != v) v = link[v] = link[link[v]];
    return v;
  };

  Network network;
  network.add_nodes(side * side);
  for (const auto& [a, b] : lattice) {
    if (root_of(a) != root_of(b) || random.below(8) == 0) network.join(name[a], name[b]);
    link[root_of(a)] = root_of(b);
  }
  return std::move(network).laplacian();
}

SymmetricMatrix horizon(Index steps) {
  Network network;
  network.add_nodes(steps, 24);
  for (Index step = 1; step < steps; ++step) network.join(step - 1, step);
  return std::move(network).laplacian();
}

SymmetricMatrix tangle(Index nodes) {
  Network network;
  network.add_nodes(nodes);
  Random random;
  for (Index k = 0; k < nodes; ++k) {
    const Index start = random.below(nodes);
    network.join(start, random.below(nodes));
  }
  return std::move(network).laplacian();
}

}  // namespace

std::span<const NetworkKind> network_kinds() {
  static constexpr std::array<NetworkKind, 8> kinds{{{"cameras", 4, cameras},
                                                     {"ratings", 2, ratings},
                                                     {"groups", 2, groups},
                                                     {"shortcuts", 2, shortcuts},
                                                     {"cables", 2, cables},
                                                     {"roads", 4, roads},
                                                     {"horizon", 24, horizon},
                                                     {"tangle", 1, tangle}}};
  return kinds;
}

}  // namespace cholfact::matrices
