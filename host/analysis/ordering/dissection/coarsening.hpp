#pragma once

#include <cstdint>

#include "analysis/graph/graph.hpp"

namespace cholfact::dissection {

/// A graph whose vertices are those of a finer one, alone or in pairs.
struct CoarseGraph {
  Graph graph;
  /// For each arc, how many of the finest graph's it stands for.
  Array<float> strength;
  /// For each vertex of the finer graph, the one here that holds it.
  Array<Index> holder;
};

/// Makes coarser graphs by heavy-edge matching. Tasks may share one.
class Coarsener {
 public:
  explicit Coarsener(Workers& workers) : workers_(workers), slots_(workers) {}

  /// Ever coarser graphs, until one has at most `target` vertices or they cease to shrink. An empty
  /// `strength` counts each arc once. The seed breaks ties, and the number of workers has no
  /// effect.
  std::vector<CoarseGraph> coarsen(const Graph& graph, std::span<const float> strength,
                                   Index target, std::uint64_t seed);

 private:
  CoarseGraph contract(const Graph& fine, std::span<const float> strength,
                       std::span<const Index> mate);

  Workers& workers_;
  /// For each worker, a `none` for each vertex.
  PerWorker<Array<Index>> slots_;
};

}  // namespace cholfact::dissection
