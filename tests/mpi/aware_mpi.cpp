// These take the place of the library's routines, by MPI's profiling interface.

#include "mpi/aware_mpi.hpp"

#include <mpi.h>

#include "seam/stand_in.hpp"

namespace {

template <class Value>
Value* reachable(Value* buffer) {
  const bool is_on_device = (reinterpret_cast<std::uintptr_t>(buffer) & stand_in::device_bit) != 0;
  return cholfact::test::is_mpi_aware && is_on_device ? stand_in::flip_memory(buffer) : buffer;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

ACCEL_API int MPIX_Query_cuda_support() {
  return cholfact::test::is_mpi_aware ? 1 : 0;
}

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int peer, int tag,
              MPI_Comm communicator, MPI_Request* request) {
  return PMPI_Isend(reachable(buffer), count, type, peer, tag, communicator, request);
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  return PMPI_Irecv(reachable(buffer), count, type, peer, tag, communicator, request);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
