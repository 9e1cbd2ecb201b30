#pragma once

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// Approximate minimum degree, by SuiteSparse AMD. Dense vertices come last.
Permutation amd_ordering(const Graph& graph);

/// Nested dissection, by METIS.
Permutation metis_ordering(const Graph& graph);

}  // namespace cholfact
