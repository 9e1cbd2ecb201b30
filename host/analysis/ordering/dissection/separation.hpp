#pragma once

#include <array>
#include <cstdint>

#include "analysis/graph/graph.hpp"

namespace cholfact::dissection {

enum Side : std::uint8_t { left, right, between };

constexpr Side opposite(Side side) {
  return side == left ? right : left;
}

/// By Side.
using Weights = std::array<Index, 3>;

/// The most of a graph's weight that one side may have. It bounds the depth of the dissection.
constexpr double largest_share = 0.7;

/// What the dissection minimises: the separator's weight, raised where the sides are unequal. Sides
/// within the largest share always cost less than sides beyond it.
inline double cost_of(const Weights& weight) {
  const double total = weight[left] + weight[right] + weight[between];
  const double tilt = (weight[left] - weight[right]) / total;
  const double excess = std::max(weight[left], weight[right]) - largest_share * total;
  return weight[between] * (1 + 2 * tilt * tilt) + (excess > 0 ? total + excess : 0);
}

/// Two sets of vertices that no edge joins, and the separator between them.
struct Separation {
  [[nodiscard]] double cost() const { return cost_of(weight); }

  Array<Side> side;
  std::vector<Index> separator;
  Weights weight{};
};

}  // namespace cholfact::dissection
