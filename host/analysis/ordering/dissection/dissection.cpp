#include "analysis/ordering/dissection/dissection.hpp"

#include "analysis/ordering/dissection/minimum_degree.hpp"
#include "analysis/ordering/dissection/parts.hpp"
#include "analysis/ordering/dissection/separator_finder.hpp"
#include "support/scramble.hpp"

namespace cholfact {
namespace dissection {
namespace {

constexpr Index largest_leaf = 128;

/// One part, and in none the dense vertices.
Division without_dense_vertices(const Graph& graph) {
  const double most = most_sparse_degree(graph);
  Division division{Array<Index>(graph.n()), 1};
  for (Index v = 0; v < graph.n(); ++v) division.part[v] = graph.vertices[v].degree > most ? 1 : 0;
  return division;
}

/// It recurses, but no deeper than about 120 parts: each separator leaves a share of the weight at
/// most, and components have no components.
class Dissector {
 public:
  Dissector(const Graph& whole, Workers& workers)
      : whole_(whole), workers_(workers), finder_(whole, workers), leaves_(workers) {}

  /// `order` holds the names that the graph's vertices have in the whole graph, and is reordered.
  void order_parts(const Graph& graph, const Division& division, std::span<Index> order,
                   Lineage lineage);
  void order_graph(const Graph& graph, std::span<Index> order, Lineage lineage);

 private:
  const Graph& whole_;
  Workers& workers_;
  SeparatorFinder finder_;
  PerWorker<LeafOrderer> leaves_;
};

// NOLINTBEGIN(misc-no-recursion)
void Dissector::order_graph(const Graph& graph, std::span<Index> order, Lineage lineage) {
  const auto separation = finder_.separate(graph, lineage, scramble(order.front()));
  const Division division = separation
                                ? Division{{separation->side.begin(), separation->side.end()}, 2}
                                : components_of(graph);
  order_parts(graph, division, order, lineage);
}

void Dissector::order_parts(const Graph& graph, const Division& division, std::span<Index> order,
                            Lineage lineage) {
  const Parts parts(graph, division);
  const Array<Index> names(order.begin(), order.end());
  std::ranges::transform(parts.vertices(), order.begin(), [&](Index v) { return names[v]; });

  constexpr Index most_tasks = 256;
  const Index tasks = graph.n() < least_shared ? 1 : most_tasks;
  workers_.for_each_piece({0, division.count}, divide_up(division.count, tasks), [&](Range some) {
    for (Index part = some.begin; part < some.end; ++part) {
      const Range range = parts.range_of(part);
      const std::span<Index> own = order.subspan(range.begin, range.size());
      if (range.size() <= largest_leaf) {
        leaves_.own().order(whole_, own);
      } else if (range.size() == graph.n()) {
        order_graph(graph, own, lineage);
      } else {
        order_graph(parts.subgraph(part, workers_), own, lineage);
      }
    }
  });
}
// NOLINTEND(misc-no-recursion)

}  // namespace
}  // namespace dissection

Permutation nested_dissection(const Graph& graph, Workers& workers) {
  Permutation order = identity_permutation(graph.n());
  if (graph.arcs == 0) return order;
  dissection::Dissector(graph, workers)
      .order_parts(graph, dissection::without_dense_vertices(graph), order, {});
  return order;
}

}  // namespace cholfact
