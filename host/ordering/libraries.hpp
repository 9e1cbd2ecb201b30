#pragma once

#include "ordering/graph.hpp"

namespace cholfact {

/// Approximate minimum degree, by SuiteSparse AMD.
Permutation amd_ordering(const Graph& graph);

/// Whether the graph is within the range of METIS's integers.
bool metis_can_order(const Graph& graph);

/// Nested dissection, by METIS.
Permutation metis_ordering(const Graph& graph);

}  // namespace cholfact
