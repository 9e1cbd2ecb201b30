#include "analysis/ordering/dissection/parts.hpp"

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
  return cholfact::subgraph(graph_, vertices().subspan(own.begin, own.size()), place_, own.begin,
                            workers);
}

}  // namespace cholfact::dissection
