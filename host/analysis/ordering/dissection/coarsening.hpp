#pragma once

#include <cstdint>

#include "analysis/graph/graph.hpp"

namespace cholfact::dissection {

/// A graph, with the strength of each arc. If that is empty, each counts once.
struct Level {
  const Graph& graph;
  std::span<const float> strength;
};

/// A graph whose vertices are those of a finer one, alone or in pairs.
struct CoarseGraph {
  [[nodiscard]] Level level() const { return {graph, strength}; }

  Graph graph;
  /// For each arc, the sum over the finest graph's that it stands for.
  Array<float> strength;
  /// For each vertex of the finer graph, the one here that holds it.
  Array<Index> holder;
};

/// Makes coarser graphs by heavy-edge matching. Tasks may share one.
class Coarsener {
 public:
  explicit Coarsener(Workers& workers) : workers_(workers), slots_(workers) {}

  /// Ever coarser graphs, until one has at most `target` vertices or they cease to shrink. The seed
  /// breaks ties, and the number of workers has no effect.
  std::vector<CoarseGraph> coarsen(Level finest, Index target, std::uint64_t seed);

 private:
  CoarseGraph contract(const Graph& fine, std::span<const float> strength,
                       std::span<const Index> mate);

  Workers& workers_;
  /// For each worker, a `none` for each vertex.
  PerWorker<Array<Index>> slots_;
};

}  // namespace cholfact::dissection
