#pragma once

#include "analysis/ordering/dissection/separation.hpp"

namespace cholfact::dissection {

/// Replaces the separator with the lightest one in a band around it, if that costs less, and
/// returns whether it did. Local moves leave a mesh's separator rough by a tenth of its weight.
bool cut_within_band(const Graph& graph, Separation& separation);

}  // namespace cholfact::dissection
