#pragma once

#include <variant>

#include "plan/descriptors.hpp"

// The kernel launches of a factorization or a solve.
namespace accel {

/// Factors the panels of folded fronts.
struct FactorLeaves {
  Run tasks;
};

/// Sums the crowds of a wave. Its tasks are column sums; those of all other steps are the
/// schedule's.
struct SumCrowds {
  Run tasks;
};

/// Assembles and factors whole fronts of at most this height.
struct FactorSmall {
  Run tasks;
  int height;
};

// In the steps below, a task may wait for earlier ones of its run. Blocks take the tasks in order
// from a counter, so whatever they wait for has started.

/// Assembles and factors all tiled fronts of a wave. With `paired`, tasks may have two tiles.
struct FactorTiles {
  Run tasks;
  bool paired;
  int counter;
};

enum class Direction { forward, backward };

/// Substitution through the subtrees that have only light fronts, or through the rest of the tree:
/// a row of tiles for each task going forward, and a column going back.
struct Sweep {
  Run tasks;
  Direction direction;
  bool light;
  /// Whether it may start before the step before it has ended.
  bool overlaps;
  int counter;
};

constexpr int sweep_counters = 4;

/// Substitution through the folded fronts, before the forward sweeps or after the backward ones.
struct SweepLeaves {
  Run tasks;
  Direction direction;
};

using Operation =
    std::variant<FactorLeaves, SumCrowds, FactorSmall, FactorTiles, Sweep, SweepLeaves>;

constexpr int stream_count = 4;

/// A wave starts when the one before it has ended. Within it, each stream runs its steps in order,
/// beside the other streams.
struct Step {
  Operation operation;
  int wave;
  int stream;
};

}  // namespace accel
