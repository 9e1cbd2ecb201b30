#pragma once

#include "analysis/ordering/dissection/landmarks.hpp"
#include "ordering/sliced_graph.hpp"

namespace cholfact::mpi {

/// Collective. What dissection::locate_vertices gives for the whole graph, but each process gets
/// only the points of its slice, with their local numbers. The searches go in rounds, each of
/// which covers a few levels.
std::optional<dissection::Located> locate_vertices(const Post& post, const SlicedGraph& graph,
                                                   Workers& workers);

}  // namespace cholfact::mpi
