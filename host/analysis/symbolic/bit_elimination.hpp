#pragma once

#include "analysis/symbolic/elimination.hpp"

namespace cholfact {

/// With more rows than this, the bits take longer than Gilbert, Ng and Peyton's counts.
constexpr Index most_rows_in_bits = 512;

/// As `eliminate`, for a graph whose weights are 1. It forms the pattern of L, with a bit for each
/// entry: a column's first row is its parent, which inherits the others.
Elimination eliminate_in_bits(const Graph& graph, std::span<const Index> order);

}  // namespace cholfact
