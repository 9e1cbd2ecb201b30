#pragma once

#include "analysis/symbolic/supernodes.hpp"
#include "api/device_policy.hpp"
#include "input/slice.hpp"

namespace cholfact::mpi {

/// An order and its supernodes, as the processes hold them.
struct SpreadOrdering {
  /// For each row of this process's slice, its column of L and its place in the order that callers
  /// see.
  struct Position {
    Index column;
    Index place;
  };
  Array<Position> positions;

  /// Only the leader has the others. `predicted_bytes` is what it needed beyond an equal share.
  Statistics statistics;
  std::vector<Supernode> fronts;
  /// As for map_to_subcubes.
  std::vector<bool> unshared;
  /// As AssemblyTree::dictated.
  Permutation dictated;
  /// As AssemblyTree::kept.
  Index kept = 0;
};

/// What the processes order with. Only the leader's options count, and only it has a forecast.
struct OrderingContext {
  const Post& post;
  const Options& options;
  AnalysisRun& run;
  /// This process's share of the cores, for the steps in which all work.
  Workers& workers;
  GpuForecast* forecast = nullptr;
  /// Unless this is null, the leader takes the order and the supernodes from it.
  const Rebuild* rebuild = nullptr;
};

}  // namespace cholfact::mpi
