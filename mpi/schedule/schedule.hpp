#pragma once

#include <vector>

#include "schedule/operations.hpp"

namespace cholfact::mpi {

/// A rank's lanes work side by side, each in its own order. The urgent one has what other ranks
/// wait for, and goes before the bulk. The last two copy messages.
enum class Lane : std::uint8_t { urgent, bulk, incoming, outgoing };
constexpr std::size_t lane_count = 4;

constexpr bool copies_messages(Lane lane) {
  return lane >= Lane::incoming;
}

/// Tasks, by their numbers in a schedule.
using Tasks = std::vector<Index>;

/// A stretch of the wire that goes to another rank, or comes from one. It counts scalars.
struct Message {
  int peer = 0;
  /// Both ranks count their messages in this direction alike.
  Index number = 0;
  Count offset = 0;
  Count size = 0;
};

// NOLINTBEGIN(readability-redundant-member-init): an initializer may omit any member
/// Some operations on the urgent or the bulk lane, or one incoming or outgoing message.
struct Task {
  Lane lane = Lane::urgent;
  Operations operations{};
  Message message{};
  /// Of its updates, for the meter.
  double flops = 0;
  /// The earlier tasks that it waits for, apart from those of its own lane.
  Tasks after{};
  /// The messages that wait for it.
  Tasks releases{};

  [[nodiscard]] bool is_message() const { return copies_messages(lane); }
};
// NOLINTEND(readability-redundant-member-init)

struct ScheduleTotals {
  /// The scalars that a schedule needs in these spaces.
  Count wire_size = 0;
  Count operand_size = 0;
  Count bytes_sent = 0;
  /// The most host memory that its tasks take.
  Count bytes = 0;
};

/// All that a rank does in one phase of a factorization or a solve. It follows from the analysis
/// alone. The ranks' schedules fit together whatever processors they are for, and whatever order
/// their tasks are run in gives the same bits.
struct Schedule {
  /// Of what it has in the wire and the operands.
  Storage storage = Storage::doubles;
  std::vector<Task> tasks;
  ScheduleTotals totals;
};

}  // namespace cholfact::mpi
