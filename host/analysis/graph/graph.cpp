#include "analysis/graph/graph.hpp"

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

Array<Index> positions_in(const Permutation& permutation, Workers& workers) {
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

double most_ordinary_degree(const Graph& graph) {
  return 10 * (static_cast<double>(graph.arcs) / std::max(graph.n(), 1) + 1);
}

double most_sparse_degree(const Graph& graph) {
  const double n = std::max(graph.n(), 1);
  const double usual = static_cast<double>(graph.arcs) / n;
  return std::max(128.0, std::min(10 * std::sqrt(n), 40 * usual));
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
