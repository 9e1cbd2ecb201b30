#pragma once

#include "ordering/graph.hpp"

namespace cholfact {

/// Approximate minimum degree, by SuiteSparse AMD.
Permutation amd_ordering(const Graph& graph);

/// The same, but without the dense vertices if they would slow it much. AMD's own limit for those
/// is higher, and its time grows with the square of a degree.
Permutation quick_amd_ordering(const Graph& graph);

/// Nested dissection, by METIS.
Permutation metis_ordering(const Graph& graph);

}  // namespace cholfact
