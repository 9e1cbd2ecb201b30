#include "factor/blas.hpp"

#include <mutex>

#include "support/memory.hpp"
#include "support/text.hpp"

// Null with any other BLAS.
extern "C" {
__attribute__((weak)) int openblas_get_num_threads();
__attribute__((weak)) void openblas_set_num_threads(int threads);
}

namespace cholfact {
namespace {

std::mutex blas_mutex;
int serial_blas_holders = 0;
int callers_blas_threads = 1;

}  // namespace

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
  const std::lock_guard lock(blas_mutex);
  if (serial_blas_holders++ > 0 || openblas_get_num_threads == nullptr) return;
  callers_blas_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::lock_guard lock(blas_mutex);
  if (--serial_blas_holders == 0 && openblas_get_num_threads != nullptr) {
    openblas_set_num_threads(callers_blas_threads);
  }
}

}  // namespace cholfact
