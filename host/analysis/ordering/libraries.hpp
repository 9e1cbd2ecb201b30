#pragma once

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// Approximate minimum degree, by SuiteSparse AMD. Dense vertices come last.
Permutation amd_ordering(const Graph& graph);

/// The same in about linear time: the hubs that would slow it come last too.
Permutation quick_amd_ordering(const Graph& graph);

/// Nested dissection, by METIS.
Permutation metis_ordering(const Graph& graph);

}  // namespace cholfact
