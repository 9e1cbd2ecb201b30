#pragma once

#include "factor/tree_factor.hpp"
#include "fronts/local_front.hpp"

namespace cholfact::mpi {

/// Substitution through cooperative fronts, a block of pivots at a time.
///
/// Going forward, the ranks of the block's grid row send their partial sums to the owner of the
/// diagonal block. It solves, and sends the result down its grid column. Going backward, rows and
/// columns swap roles. A rank multiplies by what it knows before it waits for more, so the grid's
/// rows work at the same time.
class Sweeper {
 public:
  /// For one column.
  static Traffic traffic(const Share& share);
  static Count scratch_size(const Share& share);

  /// Takes all the memory for shares within these bounds.
  Sweeper(const Communicator& communicator, Traffic most, Count scratch_size, Index columns);

  /// `vector` is the rank's. Going forward, the share's rows hold this rank's part of their sums,
  /// before and after. Going backward, the rows below the pivots hold their solution, and the
  /// pivots' rows receive theirs. The owners of the diagonal have the values between the sweeps.
  void sweep(const LocalFront& front, Direction direction, View vector);

 private:
  class Run;

  Buffer scratch_;
  Messages sends_;
  Messages receives_;
};

}  // namespace cholfact::mpi
