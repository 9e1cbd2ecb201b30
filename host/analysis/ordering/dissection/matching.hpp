#pragma once

#include <cstdint>

#include "analysis/graph/graph.hpp"

namespace cholfact::dissection {

/// Pairs neighbours, and prefers strong arcs and light vertices. Returns each vertex's mate, or
/// itself if it has none. No pair weighs more than `heaviest`. An empty `strength` counts each arc
/// once. The seed breaks ties, and the number of workers has no effect.
Array<Index> match(const Graph& graph, std::span<const float> strength, Index heaviest,
                   std::uint64_t seed, Workers& workers);

}  // namespace cholfact::dissection
