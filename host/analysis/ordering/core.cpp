#include "analysis/ordering/core.hpp"

#include <atomic>
#include <numeric>
#include <utility>

#include "support/memory.hpp"
#include "support/scramble.hpp"

namespace cholfact {
namespace {

/// Any ordering is quick on a graph this small, and may do better without our choices.
constexpr Index most_left_alone = 2048;

/// A vertex with no more neighbours adds no more edges than it removes.
constexpr Count most_cheap_degree = 3;

/// A neighbour with this many times a vertex's degree is far larger.
constexpr Count far_larger = 8;

/// The first round must take more than the rim of a mesh: one vertex in so many. Later ones only
/// have to pay their way.
constexpr Index first_round_divisor = 16;
constexpr Index later_round_divisor = 64;

/// Vertices of a task whose work goes with their degrees. Hubs are often consecutive.
constexpr Index vertices_per_task = 256;

/// A long chain, taken from its end, would leave no work for other threads.
Permutation wide_trees(const Graph& graph) {
  constexpr Count least_leaves = 64;
  std::vector<Index> degrees = degrees_of(graph);
  return peel_trees(graph, degrees, least_leaves);
}

/// Whether eliminating the vertex hides no separator: it adds no more edges than it removes, or
/// nearly all of its neighbours are so large that they will be joined anyway.
bool is_cheap(const Graph& graph, Index v) {
  const Count degree = graph.vertices[v].degree;
  if (degree <= most_cheap_degree) return true;
  int peers = 0;
  return std::ranges::none_of(graph.neighbours(v), [&](Index u) {
    peers += graph.vertices[u].degree < far_larger * degree ? 1 : 0;
    return peers > 1;
  });
}

/// The cheap vertices that minimum degree would take before all of their neighbours.
Permutation cheap_minima(const Graph& graph, Workers& workers) {
  const Range all{0, graph.n()};
  const auto rank_of = [&](Index v) {
    Count rows = 0;
    for (const Index u : graph.neighbours(v)) rows += graph.weight(u);
    // Even numbers first halve a chain that is numbered along its length. Chance would take a
    // third.
    const auto parity = static_cast<std::uint64_t>(v % 2);
    return static_cast<std::uint64_t>(rows) << 32 | parity << 31 |
           scramble(v + Count{graph.n()}) >> 33;
  };
  Array<std::uint64_t> ranks(graph.n());
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) ranks[v] = rank_of(v);
  });
  Array<std::uint8_t> is_taken(graph.n());
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) {
      const auto is_later = [&](Index u) { return ranks[u] > ranks[v]; };
      is_taken[v] = is_cheap(graph, v) && std::ranges::all_of(graph.neighbours(v), is_later);
    }
  });
  Permutation taken;
  for (Index v = 0; v < graph.n(); ++v) {
    if (is_taken[v] != 0) taken.push_back(v);
  }
  return taken;
}

/// The graph without some vertices, where the neighbours of each of those are joined. Two of them
/// may be neighbours only within a tree.
class Remainder {
 public:
  Remainder(const Graph& graph, const Permutation& eliminated, Workers& workers)
      : graph_(graph), workers_(workers), number_(graph.n(), 0) {
    for (const Index v : eliminated) number_[v] = none;
    for (Index v = 0; v < graph.n(); ++v) {
      if (number_[v] == none) continue;
      number_[v] = static_cast<Index>(kept_.size());
      kept_.push_back(v);
    }
  }

  [[nodiscard]] const Permutation& kept() const { return kept_; }

  [[nodiscard]] Graph graph() const {
    const Range all{0, static_cast<Index>(kept_.size())};
    const std::vector<Count> starts = starts_of_pieces(all);
    require_memory(starts.back() * Count{sizeof(Index)}, "the ordering");
    Graph result{Array<Graph::Vertex>(all.size()), Array<Index>(starts.back())};
    PerWorker<Array<Index>> marks(workers_);
    workers_.for_each_piece(all, vertices_per_task, [&](Range some) {
      Array<Index>& listed_by = marks.own();
      listed_by.resize(all.size(), none);
      const Count begin = starts[some.begin / vertices_per_task];
      Count end = begin;
      Index weight = 0;
      for (Index v = some.begin; v < some.end; ++v) {
        const Count first = end;
        listed_by[v] = v;
        for_each_reached(kept_[v], [&](Index u) {
          if (u != none && std::exchange(listed_by[u], v) != v) result.adjacent[end++] = u;
        });
        result.vertices[v] = {first, static_cast<Index>(end - first), graph_.weight(kept_[v])};
        weight += result.weight(v);
      }
      std::atomic_ref(result.arcs) += end - begin;
      std::atomic_ref(result.total_weight) += weight;
    });
    return result;
  }

 private:
  /// Calls visit(new number) for v's neighbours, and for those of its eliminated ones.
  template <class Visit>
  void for_each_reached(Index v, const Visit& visit) const {
    for (const Index u : graph_.neighbours(v)) {
      if (number_[u] != none) {
        visit(number_[u]);
      } else {
        for (const Index beyond : graph_.neighbours(u)) visit(number_[beyond]);
      }
    }
  }

  /// Leaves room for the longest lists that there may be.
  [[nodiscard]] std::vector<Count> starts_of_pieces(Range all) const {
    std::vector<Count> starts(all.piece_count(vertices_per_task) + 1);
    workers_.for_each_piece(all, vertices_per_task, [&](Range some) {
      for (Index v = some.begin; v < some.end; ++v) {
        Count room = 0;
        for (const Index u : graph_.neighbours(kept_[v])) {
          room += number_[u] != none ? 1 : graph_.vertices[u].degree - 1;
        }
        starts[some.begin / vertices_per_task + 1] += std::min<Count>(room, all.size());
      }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
  }

  const Graph& graph_;
  Workers& workers_;
  /// For each vertex, its number among those that are kept, or `none`.
  Array<Index> number_;
  Permutation kept_;
};

}  // namespace

Permutation Core::complete(const Permutation& order) const {
  Permutation whole = eliminated;
  whole.reserve(whole.size() + order.size());
  for (const Index v : order) whole.push_back(names[v]);
  return whole;
}

std::optional<Core> core_of(const Graph& graph, Workers& workers) {
  std::optional<Core> core;
  const auto latest = [&]() -> const Graph& { return core ? core->graph : graph; };
  const auto eliminate = [&](const Permutation& vertices) {
    const Index divisor = core ? later_round_divisor : first_round_divisor;
    if (std::ssize(vertices) <= latest().n() / divisor) return false;
    const Remainder remainder(latest(), vertices, workers);
    Graph rest = remainder.graph();
    if (!core) core.emplace().names = identity_permutation(graph.n());
    for (const Index v : vertices) core->eliminated.push_back(core->names[v]);
    Permutation names = remainder.kept();
    for (Index& v : names) v = core->names[v];
    core->names = std::move(names);
    core->graph = std::move(rest);
    return true;
  };
  if (graph.n() > most_left_alone) eliminate(wide_trees(graph));
  // Once begun, the rounds go on to the end: minimum degree would make a deep tree of a short
  // chain.
  if (latest().n() <= most_left_alone) return core;
  while (eliminate(cheap_minima(latest(), workers))) {
  }
  return core;
}

Count count_doubtful(const Graph& graph, Index largest_degree) {
  const Count most = std::max(most_cheap_degree, largest_degree / far_larger);
  return std::ranges::count_if(graph.vertices, [&](Graph::Vertex v) { return v.degree <= most; });
}

// At least half of a tree's vertices are cheap.
bool may_have_core(Count doubtful, Index n) {
  return 2 * doubtful > n / first_round_divisor;
}

}  // namespace cholfact
