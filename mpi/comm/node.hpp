#pragma once

#include <sched.h>

#include <span>

#include "comm/communicator.hpp"
#include "numeric/tree_factor.hpp"

// How the ranks of one node share its cores and its GPUs.
namespace cholfact::mpi {

/// Each process on a GPU costs it a context of about half a gigabyte, and they take turns to run.
constexpr int most_ranks_per_gpu = 8;

/// The threads for one of the ranks that may run on these cores. Each core is divided equally among
/// the ranks that may use it.
int fair_threads(std::span<const cpu_set_t> allowed, int rank);

/// Collective on the node.
int fair_threads(const Communicator& node);

/// Collective on the node. The ranks that want a GPU take those that they can see in turn. The
/// first few on each open it and divide its memory, or `memory_limit` if that is less and not 0.
void share_gpus(const Communicator& node, TreeFactor& factor, Count memory_limit);

}  // namespace cholfact::mpi
