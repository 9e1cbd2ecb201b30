#include "analysis/ordering/dissection/parts.hpp"

#include <atomic>
#include <numeric>

namespace cholfact::dissection {

Division components_of(const Graph& graph) {
  Division division{Array<Index>(graph.n(), none), 0};
  Array<Index> queue(graph.n());
  Index queued = 0;
  const auto reach = [&](Index v) {
    if (division.part[v] != none) return;
    division.part[v] = division.count;
    queue[queued++] = v;
  };
  for (Index seed = 0, next = 0; queued < graph.n(); ++seed) {
    if (division.part[seed] != none) continue;
    for (reach(seed); next < queued; ++next) {
      for (const Index u : graph.neighbours(queue[next])) reach(u);
    }
    ++division.count;
  }
  return division;
}

Parts::Parts(const Graph& graph, const Division& division)
    : graph_(graph), start_(Count{division.count} + 3), vertices_(graph.n()), place_(graph.n()) {
  // One place late, so that each start has moved to its part's end once that is filled.
  for (const Index part : division.part) ++start_[Count{part} + 2];
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  for (Index v = 0; v < graph.n(); ++v) {
    place_[v] = start_[division.part[v] + 1]++;
    vertices_[place_[v]] = v;
  }
}

Graph Parts::subgraph(Index part, Workers& workers) const {
  const Range own = range_of(part);
  const auto members = vertices().subspan(own.begin, own.size());
  const Range all{0, own.size()};
  std::vector<Count> first_of_piece(all.piece_count(items_per_task) + 1);
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    Count room = 0;
    for (Index v = some.begin; v < some.end; ++v) room += graph_.vertices[members[v]].degree;
    first_of_piece[some.begin / items_per_task + 1] = room;
  });
  std::partial_sum(first_of_piece.begin(), first_of_piece.end(), first_of_piece.begin());

  Graph result{Array<Graph::Vertex>(own.size()), Array<Index>(first_of_piece.back())};
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    const Count begin = first_of_piece[some.begin / items_per_task];
    Count end = begin;
    Index weight = 0;
    for (Index v = some.begin; v < some.end; ++v) {
      const Count first = end;
      for (const Index u : graph_.neighbours(members[v])) {
        result.adjacent[end] = place_[u] - own.begin;
        end += place_[u] < own.end ? 1 : 0;
      }
      result.vertices[v] = {first, static_cast<Index>(end - first), graph_.weight(members[v])};
      weight += result.weight(v);
    }
    std::atomic_ref(result.arcs) += end - begin;
    std::atomic_ref(result.total_weight) += weight;
  });
  return result;
}

}  // namespace cholfact::dissection
