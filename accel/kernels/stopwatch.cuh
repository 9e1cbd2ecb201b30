#pragma once

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

namespace accel {

/// Charges a block's time to the kinds of work, as its first thread sees it.
class Stopwatch {
 public:
  /// Does nothing if the clock is null. `weight` is the block's share of a multiprocessor's
  /// registers, in sixteenths.
  __device__ Stopwatch(WaveClock* clock, int weight)
      : clock_(clock), weight_(weight), last_(clock == nullptr ? 0 : now()) {}

  /// The time since the last lap went to this work.
  __device__ void lap(Work work) {
    if (clock_ == nullptr || thread() != 0) return;
    const unsigned start = last_;
    last_ = now();
    atomicAdd(&clock_->ticks[blockIdx.x % WaveClock::stripes][static_cast<int>(work)],
              static_cast<unsigned long long>(last_ - start) * weight_);
  }

 private:
  __device__ static unsigned now() { return static_cast<unsigned>(clock64()); }

  WaveClock* clock_;
  int weight_;
  unsigned last_;
};

}  // namespace accel
