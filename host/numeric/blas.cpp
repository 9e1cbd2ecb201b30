#include "numeric/blas.hpp"

#include "support/memory.hpp"
#include "support/process_state.hpp"
#include "support/text.hpp"

// Null with any other BLAS.
extern "C" {
__attribute__((weak, visibility("default"))) int openblas_get_num_threads();
__attribute__((weak, visibility("default"))) void openblas_set_num_threads(int threads);
}

namespace cholfact {

using cholfact_private::process_state;

void require_blas_buffers(int threads) {
  constexpr Count buffer_bytes = Count{129} << 20;
  if (openblas_get_num_threads == nullptr) return;
  for (const MemoryLimit& limit : address_limits()) {
    if (threads * buffer_bytes <= limit.free_bytes) continue;
    fail_for_memory(static_cast<double>(threads * buffer_bytes),
                    text("OpenBLAS's buffers on ", threads, " threads"), limit);
  }
}

SerialBlas::SerialBlas() {
  const std::lock_guard lock(process_state.blas_mutex);
  if (process_state.serial_blas_holders++ > 0 || openblas_get_num_threads == nullptr) return;
  process_state.callers_blas_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::lock_guard lock(process_state.blas_mutex);
  if (--process_state.serial_blas_holders == 0 && openblas_get_num_threads != nullptr) {
    openblas_set_num_threads(process_state.callers_blas_threads);
  }
}

}  // namespace cholfact
