#pragma once

#include "analysis/graph/graph.hpp"

namespace cholfact::dissection {

/// The vertices of a graph in parts that no edge joins.
struct Division {
  /// For each vertex, its part, or `count` if it is in none.
  Array<Index> part;
  Index count = 0;
};

Division components_of(const Graph& graph);

/// A divided graph's vertices, part after part and then the rest. Each part keeps their order.
class Parts {
 public:
  /// The graph must outlive this object.
  Parts(const Graph& graph, const Division& division);

  [[nodiscard]] std::span<const Index> vertices() const { return vertices_; }
  [[nodiscard]] Range range_of(Index part) const { return {start_[part], start_[part + 1]}; }

  /// The graph of one part, with its vertices numbered from 0.
  [[nodiscard]] Graph subgraph(Index part, Workers& workers) const;

 private:
  const Graph& graph_;
  std::vector<Index> start_;
  Array<Index> vertices_;
  /// Where each vertex is in `vertices_`.
  Array<Index> place_;
};

}  // namespace cholfact::dissection
