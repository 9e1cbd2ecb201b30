#pragma once

#include <array>
#include <functional>
#include <span>

#include "plan/steps.hpp"
#include "runtime/cuda.hpp"
#include "runtime/launch.hpp"

namespace accel {

/// The steps that share the wave of the first, which must exist.
std::span<const Step> first_wave(std::span<const Step> steps);

using LaunchOf = std::function<Launch(const Step&)>;

/// The graph that runs the steps as WaveStreams::queue does.
RunnableGraph build_graph(std::span<const Step> steps, const LaunchOf& launch_of);

/// The CUDA streams on which the steps of a wave run side by side. Work on the others forks from
/// the main one and joins it again before the next wave, so callers wait only for the main one.
class WaveStreams {
 public:
  WaveStreams();

  [[nodiscard]] cudaStream_t operator[](int stream) const { return streams_[stream].get(); }
  [[nodiscard]] cudaStream_t main() const { return (*this)[0]; }

  /// Queues the steps, wave after wave.
  void queue(std::span<const Step> steps, const LaunchOf& launch_of) const;

 private:
  void queue_wave(std::span<const Step> steps, const LaunchOf& launch_of) const;

  std::array<Stream, stream_count> streams_;
  /// Marks how far each stream has been queued.
  std::array<Event, stream_count> marks_;
};

}  // namespace accel
