#pragma once

#include "comm/communicator.hpp"

// Between rank 0 and the others, for arrays of any length.
namespace cholfact::mpi {

using Bytes = std::vector<std::byte>;

/// Collective. Rank 0 has an item for each rank, and the others have none. Returns this rank's.
Bytes scatter(const Communicator& communicator, std::vector<Bytes> all);

}  // namespace cholfact::mpi
