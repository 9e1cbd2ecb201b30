#pragma once

#include "analysis/graph/graph.hpp"

// A row without a diagonal entry, as of a Lagrange multiplier, has a pivot of 0 until a neighbour
// is eliminated.
namespace cholfact {

bool lacks_diagonal(Pattern pattern);

/// Puts off each such row until it has a *partner*: an earlier neighbour that is no other's. One
/// that never gets a partner follows the last of its neighbours that have a diagonal entry. The
/// graph is that of the pattern's rows.
Permutation after_partners(Pattern pattern, const Graph& graph, std::span<const Index> order);

}  // namespace cholfact
