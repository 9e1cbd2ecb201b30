#include "analysis/ordering/dissection/coarsening.hpp"

#include <atomic>
#include <numeric>

#include "analysis/ordering/dissection/matching.hpp"

namespace cholfact::dissection {
namespace {

/// Where a piece of the fine vertices starts to put its coarse vertices and their lists.
struct Place {
  Index vertex = 0;
  Count arc = 0;
};

/// A pair belongs to the piece of its first vertex. The last place is the end.
std::vector<Place> places_of_pieces(const Graph& fine, std::span<const Index> mate,
                                    Workers& workers) {
  const Range all{0, fine.n()};
  std::vector<Place> places(all.piece_count(items_per_task) + 1);
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    Place size;
    for (Index v = some.begin; v < some.end; ++v) {
      size.vertex += mate[v] >= v ? 1 : 0;
      size.arc += (mate[v] >= v ? fine.vertices[v].degree : 0) +
                  (mate[v] > v ? fine.vertices[mate[v]].degree : 0);
    }
    places[some.begin / items_per_task + 1] = size;
  });
  std::partial_sum(places.begin(), places.end(), places.begin(), [](Place a, Place b) {
    return Place{a.vertex + b.vertex, a.arc + b.arc};
  });
  return places;
}

/// Writes the list of one coarse vertex, in which each of its neighbours comes once.
struct ListWriter {
  /// Has no branch, which would be mispredicted about every other arc. So an arc within the pair is
  /// written too, where the next will replace it.
  void add(Index neighbour, float strength) {
    const auto at = static_cast<Index>(std::min<std::uint32_t>(slot[neighbour], degree));
    neighbours[degree] = neighbour;
    strengths[degree] = 0;
    strengths[at] += strength;
    const auto is_loop = static_cast<Index>(neighbour == self);
    slot[neighbour] = at | -is_loop;
    degree += static_cast<Index>(at == degree) & (1 - is_loop);
  }

  Index self = none;
  Index* neighbours = nullptr;
  float* strengths = nullptr;
  /// Where each vertex is in the list, or `none`.
  Index* slot = nullptr;
  Index degree = 0;
};

}  // namespace

CoarseGraph Coarsener::contract(const Graph& fine, std::span<const float> strength,
                                std::span<const Index> mate) {
  const Range all{0, fine.n()};
  const std::vector<Place> places = places_of_pieces(fine, mate, workers_);
  const Place end = places.back();
  // Not in nested braces, where GCC 12 frees the inner arrays twice if a later allocation fails.
  Graph graph{Array<Graph::Vertex>(end.vertex), Array<Index>(end.arc), 0, fine.total_weight};
  CoarseGraph coarse{std::move(graph), Array<float>(end.arc), Array<Index>(fine.n())};
  Index* const holder = coarse.holder.data();
  workers_.for_each_piece(all, items_per_task, [&](Range some) {
    Index next = places[some.begin / items_per_task].vertex;
    for (Index v = some.begin; v < some.end; ++v) {
      if (mate[v] >= v) holder[v] = holder[mate[v]] = next++;
    }
  });

  workers_.for_each_piece(all, items_per_task, [&](Range some) {
    Array<Index>& slots = slots_.own();
    if (std::ssize(slots) < end.vertex) slots.resize(end.vertex, none);
    const Count begin = places[some.begin / items_per_task].arc;
    Count first = begin;
    for (Index v = some.begin; v < some.end; ++v) {
      if (mate[v] < v) continue;
      ListWriter list{holder[v], coarse.graph.adjacent.data() + first,
                      coarse.strength.data() + first, slots.data()};
      const auto add = [&](Graph::Vertex member) {
        for (Count p = member.first; p < member.first + member.degree; ++p) {
          list.add(holder[fine.adjacent[p]], strength.empty() ? 1 : strength[p]);
        }
        return member.weight;
      };
      Index weight = add(fine.vertices[v]);
      if (mate[v] != v) weight += add(fine.vertices[mate[v]]);
      for (Index k = 0; k < list.degree; ++k) slots[list.neighbours[k]] = none;
      coarse.graph.vertices[list.self] = {first, list.degree, weight};
      first += list.degree;
    }
    std::atomic_ref(coarse.graph.arcs) += first - begin;
  });
  return coarse;
}

std::vector<CoarseGraph> Coarsener::coarsen(Level finest, Index target, std::uint64_t seed) {
  auto [graph, strength] = finest;
  const auto heaviest = static_cast<Index>(Count{graph.total_weight} * 3 / 2 / target);
  std::vector<CoarseGraph> levels;
  for (const Graph* fine = &graph; fine->n() > target;) {
    const Count before = fine->n();
    levels.push_back(contract(*fine, strength, match(*fine, strength, heaviest, seed++, workers_)));
    fine = &levels.back().graph;
    strength = levels.back().strength;
    if (fine->n() > before * 7 / 8) break;
  }
  return levels;
}

}  // namespace cholfact::dissection
