#pragma once

#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/cuda.hpp"
#include "tally.hpp"

namespace accel {

/// Times stretches of a stream's work, and tells the caller's listener.
class Profiler {
 public:
  explicit Profiler(const accel_options& options)
      : note_(options.note_time), listener_(options.listener) {}

  /// If not, the other members do nothing.
  [[nodiscard]] bool enabled() const { return note_ != nullptr; }

  /// Finds the most flops and bytes that the device can do in a second.
  void measure_rates(int device, cudaStream_t stream, Tally& tally);

  /// Forgets earlier marks, and sets the first.
  void start(cudaStream_t stream);

  /// The stream's time since the mark before goes to this work, or to the parts of a wave.
  void charge(cudaStream_t stream, accel_work work);
  void charge_wave(cudaStream_t stream, int wave);

  /// Waits for the last mark and reports. The waves' clocks are in device memory.
  void report(const WaveClock* clocks = nullptr);

 private:
  struct Mark {
    Event event;
    accel_work work;
    int wave;
  };

  void mark(cudaStream_t stream, accel_work work, int wave);
  [[nodiscard]] double seconds_until(std::size_t mark) const;
  void report_wave(int wave, const WaveClock* clock, double seconds) const;

  accel_note_time note_;
  void* listener_;
  std::vector<Mark> marks_;
};

}  // namespace accel
