#pragma once

#include <optional>

#include "analysis/ordering/dissection/separation.hpp"

namespace cholfact::dissection {

/// The cheapest level of two breadth-first searches from far corners of the graph. They follow its
/// own distances, and so find cuts that coarsening hides, such as the diagonal ones of a stencil.
/// Nothing if the graph is not connected.
std::optional<Separation> separate_by_levels(const Graph& graph);

}  // namespace cholfact::dissection
