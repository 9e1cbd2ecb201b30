#include "analysis/ordering/dissection/band.hpp"

#include "analysis/ordering/dissection/vertex_cut.hpp"

namespace cholfact::dissection {
namespace {

/// The separator and the vertices nearest to it, as a graph of their own.
struct Band {
  Band(const Graph& whole, const Separation& separation) : members(separation.separator) {
    constexpr double widest = 8;  // times the separator
    constexpr double share_of_side = 0.4;
    std::array<double, 2> room{};
    for (const Side side : {left, right}) {
      room[side] =
          std::min(share_of_side * separation.weight[side], widest * separation.weight[between]);
    }

    Array<Index> number(whole.n(), none);
    for (Index k = 0; k < std::ssize(members); ++k) number[members[k]] = k;
    // Only the pages that the band reaches are touched.
    graph.adjacent.resize(whole.arcs);
    for (Index k = 0; k < std::ssize(members); ++k) {
      whole.prefetch(std::span(members).subspan(k));
      const Count first = graph.arcs;
      for (const Index u : whole.neighbours(members[k])) {
        if (number[u] == none) {
          const Side side = separation.side[u];
          if (room[side] <= 0) {
            if (rim[side].empty() || rim[side].back() != k) rim[side].push_back(k);
            continue;
          }
          room[side] -= whole.weight(u);
          number[u] = static_cast<Index>(members.size());
          members.push_back(u);
        }
        graph.adjacent[graph.arcs++] = number[u];
      }
      graph.vertices.push_back(
          {first, static_cast<Index>(graph.arcs - first), whole.weight(members[k])});
    }
  }

  /// Its vertices' numbers in the whole graph.
  std::vector<Index> members;
  Graph graph;
  /// For each side, the vertices that have neighbours there beyond the band.
  std::array<std::vector<Index>, 2> rim;
};

}  // namespace

bool cut_within_band(const Graph& graph, Separation& separation) {
  const Band band(graph, separation);
  const Side heavier = separation.weight[left] > separation.weight[right] ? left : right;
  Array<Side> cut = lightest_cut(band.graph, band.rim[opposite(heavier)], band.rim[heavier]);

  Weights weight = separation.weight;
  for (Index k = 0; k < band.graph.n(); ++k) {
    if (heavier == left && cut[k] != between) cut[k] = opposite(cut[k]);
    weight[separation.side[band.members[k]]] -= band.graph.weight(k);
    weight[cut[k]] += band.graph.weight(k);
  }
  if (cost_of(weight) >= separation.cost()) return false;

  separation.weight = weight;
  separation.separator.clear();
  for (Index k = 0; k < band.graph.n(); ++k) {
    separation.side[band.members[k]] = cut[k];
    if (cut[k] == between) separation.separator.push_back(band.members[k]);
  }
  return true;
}

}  // namespace cholfact::dissection
