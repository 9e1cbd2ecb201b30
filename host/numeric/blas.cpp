#include "numeric/blas.hpp"

#include <mutex>

#include "cholfact/types.hpp"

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
