#pragma once

#include <mutex>

#include "cholfact/types.hpp"

// What guards the global state of other libraries. It is inline and exported, so that libcholfact
// and libcholfact_mpi, which each hold the code that uses it, share one copy.
namespace cholfact_private {

struct CHOLFACT_API ProcessState {
  /// Concurrent calls of METIS would share the C library's generator, and would not repeat.
  std::mutex metis_mutex;

  std::mutex blas_mutex;
  int serial_blas_holders = 0;
  int callers_blas_threads = 1;
};

CHOLFACT_API inline ProcessState process_state;

}  // namespace cholfact_private
