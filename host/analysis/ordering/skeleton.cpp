#include "analysis/ordering/skeleton.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

#include "support/scramble.hpp"

namespace cholfact {
namespace {

constexpr Index nodes_per_task = 1024;

}  // namespace

Skeleton::Samples Skeleton::samples(Index n) {
  Samples vertices;
  for (std::size_t s = 0; s < vertices.size(); ++s)
    vertices[s] = static_cast<Index>(scramble(s) % n);
  return vertices;
}

bool Skeleton::is_likely(Index n, const std::function<std::span<const Index>(Index)>& neighbours) {
  const auto is_dominated = [&](Index v) {
    const std::span<const Index> of_v = neighbours(v);
    return std::ranges::any_of(of_v, [&](Index u) {
      const std::span<const Index> of_u = neighbours(u);
      return of_u.size() > of_v.size() && std::ranges::all_of(of_v, [&](Index w) {
               return w == u || std::ranges::binary_search(of_u, w);
             });
    });
  };
  return n > 0 && 2 * std::ranges::count_if(samples(n), is_dominated) > std::ssize(Samples());
}

// Whatever a dominated vertex dominates, so does one of the skeleton. So a task may pass over those
// that it knows of, and timing has no effect.
Array<Index> Skeleton::find_dominated(Workers& workers) {
  const Graph& mesh = *mesh_;
  Array<Index> result(mesh.n(), 0);
  PerWorker<std::vector<Index>> marks(workers);
  workers.for_each_piece({0, mesh.n()}, nodes_per_task, [&](Range some) {
    std::vector<Index>& near_to = marks.own();
    near_to.resize(mesh.n(), none);
    for (Index u = some.begin; u < some.end; ++u) {
      if (std::atomic_ref(result[u]).load(std::memory_order_relaxed) == none) continue;
      const std::span<const Index> around = mesh.neighbours(u);
      near_to[u] = u;
      for (const Index v : around) {
        near_to[v] = u;
        __builtin_prefetch(mesh.neighbours(v).data());
      }
      const auto is_near = [&](Index w) { return near_to[w] == u; };
      std::uint8_t* dominates = &dominates_[mesh.vertices[u].first];
      for (const Index v : around) {
        const std::span<const Index> beyond = mesh.neighbours(v);
        *dominates = beyond.size() < around.size() && std::ranges::all_of(beyond, is_near) ? 1 : 0;
        if (*dominates++ != 0) std::atomic_ref(result[v]).store(none, std::memory_order_relaxed);
      }
    }
  });
  return result;
}

std::optional<Skeleton> Skeleton::of(const Graph& mesh, Workers& workers) {
  if (!is_likely(mesh.n(), [&](Index v) { return mesh.neighbours(v); })) return std::nullopt;
  Skeleton skeleton(mesh);
  Array<Index> number = skeleton.find_dominated(workers);
  for (Index v = 0; v < mesh.n(); ++v) {
    if (number[v] == none) continue;
    number[v] = static_cast<Index>(skeleton.names_.size());
    skeleton.names_.push_back(v);
  }
  Graph& graph = skeleton.graph_ = subgraph(mesh, skeleton.names_, number, 0, workers);
  // A separator has one dimension less than the mesh, which has three at most.
  const double nodes = 1.0 * mesh.n() / graph.n();
  const auto scale = static_cast<Index>(std::lround(std::cbrt(nodes * nodes)));
  if (Count{scale} * graph.total_weight > mesh.total_weight) return std::nullopt;
  for (Graph::Vertex& vertex : graph.vertices) vertex.weight *= scale;
  graph.total_weight *= scale;
  return skeleton;
}

Permutation Skeleton::complete(const Permutation& order, Workers& workers) const {
  const Graph& mesh = *mesh_;
  // Calls visit(k, v) for each vertex v that the skeleton's k-th dominates.
  const auto for_each_pair = [&](const auto& visit) {
    workers.for_each_piece({0, graph_.n()}, nodes_per_task, [&](Range some) {
      for (Index k = some.begin; k < some.end; ++k) {
        const Graph::Vertex vertex = mesh.vertices[names_[order[k]]];
        for (Count p = vertex.first; p < vertex.first + vertex.degree; ++p) {
          if (dominates_[p] != 0) visit(k, mesh.adjacent[p]);
        }
      }
    });
  };
  Array<Index> first(mesh.n(), graph_.n());
  for_each_pair([&](Index k, Index v) { lower_atomically(first[v], k); });
  Array<Index> next(graph_.n(), 1);
  for_each_pair([&](Index k, Index v) { next[k] += first[v] == k ? 1 : 0; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);

  Permutation whole(mesh.n());
  for_each_pair([&](Index k, Index v) {
    if (first[v] == k) whole[next[k]++] = v;
  });
  workers.for_each_piece({0, graph_.n()}, nodes_per_task, [&](Range some) {
    for (Index k = some.begin; k < some.end; ++k) {
      std::ranges::sort(whole.begin() + (k == 0 ? 0 : next[k - 1] + 1), whole.begin() + next[k], {},
                        [&](Index v) { return std::pair(mesh.vertices[v].degree, v); });
      whole[next[k]] = names_[order[k]];
    }
  });
  return whole;
}

}  // namespace cholfact
