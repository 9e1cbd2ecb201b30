#pragma once

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// Orders the vertices by multilevel nested dissection. The result depends on the graph alone.
Permutation nested_dissection(const Graph& graph, Workers& workers);

}  // namespace cholfact
