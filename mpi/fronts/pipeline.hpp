#pragma once

#include <array>

#include "factor/meter.hpp"
#include "fronts/local_front.hpp"
#include "gpu/accelerator.hpp"
#include "support/thread_pool.hpp"

namespace cholfact::mpi {

/// The cooperative factorization of assembled fronts: right-looking, a block of pivots a step.
///
/// The grid column that owns a step's panel factors it, and sends each rank the panel's rows that
/// match that rank's rows, and those that match its columns. It looks ahead: it updates, factors
/// and sends the next panel before the rest of its share, so that panel travels while all ranks
/// compute.
class Pipeline {
 public:
  /// The receives of the next two steps are posted while one step computes.
  static constexpr int slot_count = 3;

  /// For one step.
  static Traffic traffic(const Share& share);
  static Count scratch_size(const Share& share);
  /// The scalars that a GPU holds while it has the whole share.
  static Count device_size(const Share& share, const ShareLayout& layout);

  /// The pool and the memory must outlive this object. If the memory exists, it is the scratch.
  Pipeline(const Communicator& communicator, Traffic most, Index most_strips, ThreadPool& pool,
           const NodeMemory& memory);

  /// The arithmetic goes to the GPU unless that is null. Returns the first local column whose pivot
  /// is not positive and finite, or `none`. Neither a bad pivot nor a failure of the GPU stops
  /// anything, so that no rank waits in vain.
  Index factor(const LocalFront& front, Scalar* scratch, Accelerator* gpu, Meter& meter);

  /// Returns the bytes sent since the last call.
  Count take_bytes_sent();

 private:
  class Run;

  /// The messages of one step.
  struct Slot {
    Slot(const Communicator& communicator, Traffic most, Shortcut shortcut)
        : diagonal(communicator, most, shortcut),
          panel(communicator, most, shortcut),
          sends(communicator, most, shortcut) {}

    Messages diagonal;
    Messages panel;
    Messages sends;
  };

  std::array<Slot, slot_count> slots_;
  std::vector<Accelerator::Flag> flags_;
  ThreadPool& pool_;
};

}  // namespace cholfact::mpi
