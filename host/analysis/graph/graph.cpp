#include "analysis/graph/graph.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

#include "support/buckets.hpp"

namespace cholfact {

Permutation identity_permutation(Index n) {
  Permutation permutation(n);
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

Permutation inverse(const Permutation& permutation) {
  Permutation result(permutation.size());
  for (Index k = 0; k < std::ssize(permutation); ++k) result[permutation[k]] = k;
  return result;
}

Array<Index> positions_in(std::span<const Index> permutation, Workers& workers) {
  Array<Index> position(permutation.size());
  workers.for_each_piece({0, static_cast<Index>(position.size())}, items_per_task, [&](Range some) {
    for (Index k = some.begin; k < some.end; ++k) position[permutation[k]] = k;
  });
  return position;
}

std::vector<Index> degrees_of(const Graph& graph) {
  std::vector<Index> degrees(graph.n());
  std::ranges::transform(graph.vertices, degrees.begin(), &Graph::Vertex::degree);
  return degrees;
}

Index largest_degree(const Graph& graph, Workers& workers) {
  Index negated = 0;
  workers.for_each_piece({0, graph.n()}, 4 * items_per_task, [&](Range some) {
    const auto vertices = std::span(graph.vertices).subspan(some.begin, some.size());
    lower_atomically(negated, -std::ranges::max(vertices, {}, &Graph::Vertex::degree).degree);
  });
  return -negated;
}

Permutation peel_trees(const Graph& graph, std::span<Index> degrees, Count least_leaves) {
  Permutation leaves;
  for (Index v = 0; v < graph.n(); ++v) {
    if (degrees[v] <= 1) leaves.push_back(v);
  }
  Count taken = 0;
  while (std::ssize(leaves) - taken >= least_leaves) {
    for (const Count end = std::ssize(leaves); taken < end; ++taken) {
      for (const Index u : graph.neighbours(leaves[taken])) {
        if (--degrees[u] == 1) leaves.push_back(u);
      }
    }
  }
  leaves.resize(taken);
  return leaves;
}

double most_ordinary_degree(GraphSize size) {
  return 10 * (size.usual_degree() + 1);
}

double most_sparse_degree(GraphSize size) {
  return std::max(128.0, std::min(10 * std::sqrt(size.n), 40 * size.usual_degree()));
}

Graph subgraph(const Graph& graph, std::span<const Index> members, std::span<const Index> place,
               Index first_place, Workers& workers) {
  const Range all{0, static_cast<Index>(members.size())};
  std::vector<Count> first_of_piece(all.piece_count(items_per_task) + 1);
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    Count room = 0;
    for (Index v = some.begin; v < some.end; ++v) room += graph.vertices[members[v]].degree;
    first_of_piece[some.begin / items_per_task + 1] = room;
  });
  std::partial_sum(first_of_piece.begin(), first_of_piece.end(), first_of_piece.begin());

  Graph result{Array<Graph::Vertex>(all.size()), Array<Index>(first_of_piece.back())};
  workers.for_each_piece(all, items_per_task, [&](Range some) {
    const Count begin = first_of_piece[some.begin / items_per_task];
    Count end = begin;
    Index weight = 0;
    for (Index v = some.begin; v < some.end; ++v) {
      const Count first = end;
      for (const Index u : graph.neighbours(members[v])) {
        const Index number = result.adjacent[end] = place[u] - first_place;
        end += static_cast<std::uint32_t>(number) < members.size() ? 1 : 0;
      }
      result.vertices[v] = {first, static_cast<Index>(end - first), graph.weight(members[v])};
      weight += result.weight(v);
    }
    std::atomic_ref(result.arcs) += end - begin;
    std::atomic_ref(result.total_weight) += weight;
  });
  return result;
}

Graph graph_of(Pattern pattern, Workers& workers) {
  const auto for_each_arc = [&](Range columns, const auto& visit) {
    for (Index j = columns.begin; j < columns.end; ++j) {
      for (const Index i : pattern.column(j)) {
        if (i == j) continue;
        visit(i, j);
        visit(j, i);
      }
    }
  };
  BucketSort sort(pattern.start, workers, [&](Range columns, const auto& count) {
    for_each_arc(columns, [&](Index from, Index /*to*/) { count(from); });
  });
  const Array<Count>& start = sort.start;
  Graph graph{Array<Graph::Vertex>(pattern.n()), Array<Index>(start.back()), start.back(),
              pattern.n()};
  sort.place([&](Range columns, const auto& place) {
    for_each_arc(columns, [&](Index from, Index to) { graph.adjacent[place(from)] = to; });
  });
  workers.for_each_piece({0, graph.n()}, items_per_task, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) {
      graph.vertices[v] = {start[v], static_cast<Index>(start[v + 1] - start[v]), 1};
    }
  });
  return graph;
}

}  // namespace cholfact
