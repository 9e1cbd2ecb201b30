#pragma once

#include <vector>

#include "runtime/wave_streams.hpp"

namespace accel {

/// Runs the same steps again and again, in CUDA Graphs of at most `batch` launches, or in none if
/// that is 0. They are built on the second run, so work that is done only once does not pay for
/// them.
class Replay {
 public:
  /// The steps must outlive this object.
  Replay(std::span<const Step> steps, int batch) : steps_(steps), batch_(batch) {}

  /// Queues the steps and returns the number of graphs that it launched. A step's launch must be
  /// the same in every call.
  int run(const WaveStreams& streams, const LaunchOf& launch_of);

 private:
  std::span<const Step> steps_;
  std::size_t batch_;
  std::vector<RunnableGraph> graphs_;
  bool has_run_ = false;
};

}  // namespace accel
