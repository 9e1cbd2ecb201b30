#pragma once

#include <array>

#include "factor/meter.hpp"
#include "fronts/local_front.hpp"
#include "support/thread_team.hpp"

namespace cholfact::mpi {

/// The messages with which BlockedCholesky factors cooperative fronts.
///
/// The grid column that owns a step's panel factors it, and sends each rank the panel's rows that
/// match that rank's rows, and those that match its columns.
class Pipeline {
 public:
  /// The receives of the next two steps are posted while one step computes.
  static constexpr int slot_count = 3;

  /// For one step.
  static Traffic traffic(const Share& share);
  static Count scratch_size(const Share& share);
  /// The scalars that a GPU holds while it has the whole share.
  static Count device_size(const Share& share, const ShareLayout& layout);

  /// The memory must outlive this object. If it exists, it is the scratch.
  Pipeline(const Communicator& communicator, Traffic most, Index most_strips, ThreadTeam team,
           const NodeMemory& memory);

  /// Factors an assembled share, with the device's help unless that is null. Every rank of the grid
  /// runs to the end, whatever its pivots are and whether its device fails.
  void factor(const LocalFront& front, Scalar* scratch, DenseDevice* device, Meter& meter);

  /// Returns the bytes sent since the last call.
  Count take_bytes_sent();

 private:
  class Exchange;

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
  std::vector<DenseDevice::Flag> flags_;
  ThreadTeam team_;
};

}  // namespace cholfact::mpi
