#pragma once

#include <variant>

#include "plan/descriptors.hpp"

// The operations of a factorization or a solve. Each is one kernel launch or one library call.
namespace accel {

/// A run of the schedule's tasks.
struct Tasks {
  Offset first;
  int count;
};

/// Assembles and factors whole fronts of at most this height.
struct FactorSmall {
  Tasks tasks;
  int height;
};

/// Assembles tiles from A and the children. With `eliminate`, it also subtracts the product of the
/// panel's earlier columns, and factors the tiles on the panel's diagonal.
struct FormTiles {
  Tasks tasks;
  bool eliminate;
};

/// For each task's row of tiles, solves `blocks` tiles from its column on against the factored
/// diagonal block above them.
struct SolveTiles {
  Tasks tasks;
  int blocks;
};

/// cuSOLVER factors the front's diagonal block.
struct LibraryPotrf {
  int front;
};

/// Below the diagonal block, cuBLAS takes the `solved` columns' part out of the `pending` ones.
struct LibraryGemm {
  int front;
  Span solved;
  Span pending;
};

/// cuBLAS takes the panel's product out of the update matrix.
struct LibrarySyrk {
  int front;
};

enum class Direction { forward, backward };

/// Substitution through whole small fronts.
struct SweepSmall {
  Tasks tasks;
  Direction direction;
};

/// Substitution through tiles: a row of them for each task going forward, and a column going back.
/// A task waits only for earlier ones of the run. `counter` numbers the schedule's steps of this
/// kind.
struct SweepTiles {
  Tasks tasks;
  Direction direction;
  int counter;
};

using Operation = std::variant<FactorSmall, FormTiles, SolveTiles, LibraryPotrf, LibraryGemm,
                               LibrarySyrk, SweepSmall, SweepTiles>;

/// Lane 0 takes the tiled fronts, the next ones the small fronts, and the rest the large fronts.
constexpr int small_lanes = 2;
constexpr int first_library_lane = 1 + small_lanes;
constexpr int library_lanes = 4;
constexpr int lane_count = first_library_lane + library_lanes;

/// A wave starts when the one before it has ended. Within it, each lane runs its steps in order,
/// beside the other lanes.
struct Step {
  Operation operation;
  int wave;
  int lane;
};

}  // namespace accel
