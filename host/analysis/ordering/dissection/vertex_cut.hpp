#pragma once

#include "analysis/ordering/dissection/separation.hpp"

namespace cholfact::dissection {

/// The lightest separator of the sources, on the left, from the sinks. It may hold some of either.
/// Of several, it is the one nearest to the sinks.
Array<Side> lightest_cut(const Graph& graph, std::span<const Index> sources,
                         std::span<const Index> sinks);

}  // namespace cholfact::dissection
