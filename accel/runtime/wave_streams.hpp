#pragma once

#include <array>
#include <functional>
#include <span>

#include "plan/steps.hpp"
#include "runtime/cuda.hpp"

namespace accel {

/// The steps that share the wave of the first, which must exist.
std::span<const Step> first_wave(std::span<const Step> steps);

/// Queues one step on its stream.
using Launcher = std::function<void(const Step&)>;

/// The CUDA streams on which the steps of a wave run side by side. Work on the others forks from
/// the main one and joins it again before the next wave, so callers wait only for the main one.
class WaveStreams {
 public:
  WaveStreams();

  [[nodiscard]] cudaStream_t operator[](int stream) const { return streams_[stream].get(); }
  [[nodiscard]] cudaStream_t main() const { return (*this)[0]; }

  /// Queues the steps, wave after wave.
  void queue(std::span<const Step> steps, const Launcher& launch) const;

 private:
  void queue_wave(std::span<const Step> steps, const Launcher& launch) const;

  std::array<Stream, stream_count> streams_;
  /// Marks how far each stream has been queued.
  std::array<Event, stream_count> marks_;
};

}  // namespace accel
