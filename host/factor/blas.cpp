#include "factor/blas.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "support/memory.hpp"
#include "support/mutex.hpp"
#include "support/text.hpp"

// Null with any other BLAS.
extern "C" {
__attribute__((weak)) int openblas_get_num_threads();
__attribute__((weak)) void openblas_set_num_threads(int threads);
__attribute__((weak)) int openblas_get_parallel();
__attribute__((weak)) int omp_get_max_threads();
__attribute__((weak)) void omp_set_num_threads(int threads);
}

namespace cholfact {
namespace {

/// The values of openblas_get_parallel.
enum class BlasThreads { none, own, openmp };

BlasThreads blas_threads() {
  return openblas_get_parallel == nullptr ? BlasThreads::none
                                          : static_cast<BlasThreads>(openblas_get_parallel());
}

Mutex blas_mutex;
int serial_blas_holders = 0;
int callers_blas_threads = 1;

/// A setting that the caller has changed meanwhile stays.
void restore_callers_threads() {
  if (openblas_get_num_threads() == 1) openblas_set_num_threads(callers_blas_threads);
}

/// The holders are threads that the child of a fork lacks.
[[gnu::constructor]] void restore_after_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    if (std::exchange(serial_blas_holders, 0) > 0) restore_callers_threads();
  });
}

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
  if (blas_threads() != BlasThreads::own) return;
  const std::lock_guard lock(blas_mutex);
  if (serial_blas_holders == 0) callers_blas_threads = openblas_get_num_threads();
  if (serial_blas_holders++ == 0) openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (blas_threads() != BlasThreads::own) return;
  const std::lock_guard lock(blas_mutex);
  if (serial_blas_holders == 1) restore_callers_threads();
  serial_blas_holders = std::max(serial_blas_holders - 1, 0);
}

SerialBlasCall::SerialBlasCall() {
  if (blas_threads() != BlasThreads::openmp || omp_get_max_threads == nullptr) return;
  callers_threads_ = omp_get_max_threads();
  if (callers_threads_ != 1) omp_set_num_threads(1);
}

SerialBlasCall::~SerialBlasCall() {
  if (callers_threads_ != 1) omp_set_num_threads(callers_threads_);
}

}  // namespace cholfact
