#include "numeric/blas.hpp"

#include <mutex>

// Null with any other BLAS.
extern "C" {
__attribute__((weak, visibility("default"))) int openblas_get_num_threads();
__attribute__((weak, visibility("default"))) void openblas_set_num_threads(int threads);
}

namespace cholfact {
namespace {

std::mutex setting_mutex;
int holders = 0;
int callers_threads = 1;

}  // namespace

SerialBlas::SerialBlas() {
  const std::lock_guard lock(setting_mutex);
  if (holders++ > 0 || openblas_get_num_threads == nullptr) return;
  callers_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::lock_guard lock(setting_mutex);
  if (--holders == 0 && openblas_get_num_threads != nullptr) {
    openblas_set_num_threads(callers_threads);
  }
}

}  // namespace cholfact
