#include "interface/forks.hpp"

#include <pthread.h>

#include <atomic>

#include "failure.hpp"

namespace accel {
namespace {

std::atomic<bool> has_started = false;
bool has_inherited = false;

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(nullptr, nullptr, [] { has_inherited = has_started; });
}

}  // namespace

bool is_forked() {
  return has_inherited;
}

void claim_device() {
  if (has_inherited) {
    throw Failure(ACCEL_FAILED,
                  "CUDA was started before this process was forked, and cannot be used here; "
                  "factor again for the CPU to do the work, or start the process afresh",
                  ACCEL_CAUSE_NO_DEVICE);
  }
  has_started = true;
}

}  // namespace accel
