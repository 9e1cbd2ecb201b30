#pragma once

#include <array>

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// A graph whose vertices are known by their places in an order. Both must outlive this object.
class OrderedGraph {
 public:
  OrderedGraph(const Graph& graph, std::span<const Index> order, Workers& workers)
      : graph_(graph), order_(order), place_(positions_in(order, workers)) {}

  /// Calls visit(place) for each neighbour whose place lies in the range.
  template <class Visit>
  void for_each_neighbour(Index i, Range range, const Visit& visit) const {
    graph_.prefetch(order_.subspan(i));
    // Sifting them first takes no branch, of which every other would be mispredicted.
    std::array<Index, 64> sifted;  // NOLINT(*-member-init): it is written before it is read
    for (auto rest = graph_.neighbours(order_[i]); !rest.empty();) {
      const std::size_t length = std::min(rest.size(), sifted.size());
      std::size_t count = 0;
      for (const Index u : rest.first(length)) {
        const Index place = sifted[count] = place_[u];
        count += static_cast<std::uint32_t>(place - range.begin) <
                         static_cast<std::uint32_t>(range.size())
                     ? 1
                     : 0;
      }
      for (const Index place : std::span(sifted).first(count)) visit(place);
      rest = rest.subspan(length);
    }
  }

  /// For each place, the first among its neighbours and itself.
  [[nodiscard]] Array<Index> earliest_neighbours(Workers& workers) const {
    Array<Index> earliest(graph_.n());
    workers.for_each_piece({0, graph_.n()}, items_per_task, [&](Range some) {
      for (Index v = some.begin; v < some.end; ++v) {
        Index first = place_[v];
        for (const Index u : graph_.neighbours(v)) first = std::min(first, place_[u]);
        earliest[place_[v]] = first;
      }
    });
    return earliest;
  }

 private:
  const Graph& graph_;
  std::span<const Index> order_;
  Array<Index> place_;
};

}  // namespace cholfact
