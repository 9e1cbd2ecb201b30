#include "numeric/blas.hpp"

#include <mutex>

#include "support/memory.hpp"
#include "support/text.hpp"

// Null with any other BLAS.
extern "C" {
__attribute__((weak, visibility("default"))) int openblas_get_num_threads();
__attribute__((weak, visibility("default"))) void openblas_set_num_threads(int threads);
}

namespace cholfact {

struct CHOLFACT_API BlasSetting {
  std::mutex mutex;
  int holders = 0;
  int callers_threads = 1;
};

/// Inline and exported, so that libcholfact and libcholfact_mpi, which each hold this code, share
/// one.
CHOLFACT_API inline BlasSetting blas_setting;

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
  const std::lock_guard lock(blas_setting.mutex);
  if (blas_setting.holders++ > 0 || openblas_get_num_threads == nullptr) return;
  blas_setting.callers_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::lock_guard lock(blas_setting.mutex);
  if (--blas_setting.holders == 0 && openblas_get_num_threads != nullptr) {
    openblas_set_num_threads(blas_setting.callers_threads);
  }
}

}  // namespace cholfact
