#pragma once

#include "comm/communicator.hpp"

// For arrays of any length.
namespace cholfact::mpi {

using Bytes = std::vector<std::byte>;

/// Collective. Rank 0 has an item for each rank, and the others have none. Returns this rank's.
Bytes scatter(const Communicator& communicator, std::vector<Bytes> all);

/// Collective. Sends each rank in turn as many of the bytes as `sizes` says. Calls room(total), and
/// fills what that returns with what the ranks have sent to this one, in their order.
void exchange(const Communicator& communicator, std::span<const std::byte> sent,
              std::span<const Count> sizes, const Processes::Room& room);

}  // namespace cholfact::mpi
