#pragma once

namespace cholfact::test {

/// While this is set, MPI says that it is CUDA-aware, and takes the stand-in's device memory.
inline bool is_mpi_aware = false;

}  // namespace cholfact::test
