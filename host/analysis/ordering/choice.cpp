#include "analysis/ordering/choice.hpp"

#include <array>

#include "analysis/ordering/dissection/dissection.hpp"
#include "analysis/ordering/libraries.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// AMD runs on one thread. Up to this many entries that takes about a tenth of a second.
constexpr Count most_entries_for_quick_amd = 1 << 19;

/// Nested dissection beats minimum degree on large meshes. A graph with hubs is none: it is a
/// network or a linear program, which may well have no good separators.
bool has_hubs(const Graph& graph) {
  const Count usual = graph.arcs / std::max(graph.n(), 1) + 1;
  return std::ranges::any_of(graph.vertices,
                             [&](Graph::Vertex v) { return v.degree > 10 * usual; });
}

/// A model of the time to factor and solve, in flops.
double cost_of(const ChosenOrdering& chosen) {
  constexpr double flops_per_entry = 200;
  return static_cast<double>(chosen.elimination.flops) +
         flops_per_entry * static_cast<double>(chosen.elimination.nnz_l);
}

/// Holds the graph, the library's copy of it, and the library's workspace.
template <class Order>
ChosenOrdering on_rows(Ordering method, Pattern pattern, Workers& workers, const Order& order) {
  const Count bytes = 48 * std::ssize(pattern.rows) + 80 * Count{pattern.n()};
  require_memory(bytes, "the ordering");
  const Graph graph = graph_of(pattern, workers);
  return {method, eliminate(graph, order(graph), workers), bytes};
}

/// Holds the graph, its coarser versions, the parts on the way to the leaves, and scratch.
ChosenOrdering dissected(const CompressedGraph& compressed, Workers& workers) {
  const Graph& graph = compressed.graph;
  const Count bytes = 40 * graph.arcs + (200 + 12 * Count{workers.count()}) * graph.n();
  require_memory(bytes - bytes_of(graph.vertices, graph.adjacent), "the ordering");
  return {Ordering::nd, eliminate(compressed, nested_dissection(graph, workers), workers), bytes};
}

ChosenOrdering choose_automatically(Pattern pattern, Workers& workers) {
  const CompressedGraph compressed = compress(pattern, workers);
  if (std::ssize(pattern.rows) > most_entries_for_quick_amd && !has_hubs(compressed.graph)) {
    return dissected(compressed, workers);
  }
  std::array<ChosenOrdering, 2> rivals;
  workers.for_each(2, [&](Index r) {
    rivals[r] = r == 0 ? on_rows(Ordering::amd, pattern, workers, amd_ordering)
                       : dissected(compressed, workers);
  });
  const Count peak_bytes = rivals[0].peak_bytes + rivals[1].peak_bytes;
  ChosenOrdering& better = *std::ranges::min_element(rivals, {}, cost_of);
  return {better.method, std::move(better.elimination), peak_bytes};
}

}  // namespace

ChosenOrdering choose_ordering(Pattern pattern, const Options& options, Workers& workers) {
  const auto ordered_by = [&](const auto& order) {
    return on_rows(options.ordering, pattern, workers, order);
  };
  switch (options.ordering) {
    case Ordering::automatic:
      return choose_automatically(pattern, workers);
    case Ordering::nd:
      return dissected(compress(pattern, workers), workers);
    case Ordering::metis:
      return ordered_by(metis_ordering);
    case Ordering::amd:
      return ordered_by(amd_ordering);
    case Ordering::natural:
      return ordered_by([](const Graph& graph) { return identity_permutation(graph.n()); });
    case Ordering::given:
      check_permutation(options.permutation, pattern.n());
      return ordered_by([&](const Graph& /*graph*/) { return options.permutation; });
  }
  fail(ErrorKind::bad_input, "unknown ordering");
}

}  // namespace cholfact
