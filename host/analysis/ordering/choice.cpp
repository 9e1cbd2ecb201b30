#include "analysis/ordering/choice.hpp"

#include <array>

#include "analysis/ordering/core.hpp"
#include "analysis/ordering/dissection/dissection.hpp"
#include "analysis/ordering/libraries.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// AMD runs on one thread. Up to this many entries that takes about a tenth of a second.
constexpr Count most_entries_for_quick_amd = 1 << 19;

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

/// A pattern, and the graph that is left to order once all that is easy has been done.
class Reduced {
 public:
  Reduced(Pattern pattern, Workers& workers)
      : workers_(workers),
        compressed_(compress(pattern, workers)),
        core_(core_of(compressed_.graph, workers)) {}

  [[nodiscard]] const Graph& graph() const { return core_ ? core_->graph : compressed_.graph; }

  /// Nested dissection beats minimum degree on large meshes. A graph with hubs or with many easy
  /// vertices is none: it is a network or a linear program, which may have no good separators.
  [[nodiscard]] bool is_mesh() const {
    const double most = most_ordinary_degree(graph());
    return !core_ &&
           std::ranges::all_of(graph().vertices, [&](Graph::Vertex v) { return v.degree <= most; });
  }

  /// Holds the graph, its coarser versions, the parts on the way to the leaves, and scratch.
  [[nodiscard]] ChosenOrdering dissected() const {
    const Count bytes = 36 * graph().arcs + (184 + 12 * Count{workers_.count()}) * graph().n();
    require_memory(bytes, "the ordering");
    return completed(Ordering::nd, nested_dissection(graph(), workers_), bytes);
  }

  /// Holds AMD's copy of the graph, and its workspace.
  [[nodiscard]] ChosenOrdering by_quick_amd() const {
    const Count bytes = 20 * graph().arcs + 100 * Count{graph().n()};
    require_memory(bytes, "the ordering");
    return completed(Ordering::amd, quick_amd_ordering(graph()), bytes);
  }

 private:
  [[nodiscard]] ChosenOrdering completed(Ordering method, const Permutation& order,
                                         Count bytes) const {
    const Graph& whole = compressed_.graph;
    // The counts of the columns take this much too, but only afterwards.
    bytes = std::max(bytes, 60 * Count{whole.n()}) + bytes_of(whole.vertices, whole.adjacent);
    return {method, eliminate(compressed_, core_ ? core_->complete(order) : order, workers_),
            bytes};
  }

  Workers& workers_;
  CompressedGraph compressed_;
  std::optional<Core> core_;
};

ChosenOrdering choose_automatically(Pattern pattern, Workers& workers) {
  const Reduced reduced(pattern, workers);
  const bool is_small = std::ssize(pattern.rows) <= most_entries_for_quick_amd;
  if (!is_small && reduced.is_mesh()) return reduced.dissected();

  std::array<ChosenOrdering, 2> rivals;
  workers.for_each(2, [&](Index r) {
    if (r == 1) {
      rivals[r] = reduced.dissected();
      return;
    }
    // AMD knows nothing of weights, so it does best on the rows themselves.
    rivals[r] = is_small ? on_rows(Ordering::amd, pattern, workers, quick_amd_ordering)
                         : reduced.by_quick_amd();
  });
  const auto [less, more] = std::minmax(rivals[0].peak_bytes, rivals[1].peak_bytes);
  const Count peak_bytes = more + (workers.count() > 1 ? less : 0);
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
      return Reduced(pattern, workers).dissected();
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
