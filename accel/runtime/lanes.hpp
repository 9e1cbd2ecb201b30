#pragma once

#include <array>
#include <functional>
#include <span>

#include "plan/steps.hpp"
#include "runtime/cuda.hpp"

namespace accel {

/// The steps that share the wave of the first, which must exist.
std::span<const Step> first_wave(std::span<const Step> steps);

/// Queues one step on the stream of its lane.
using Launcher = std::function<void(const Step&)>;

/// A stream for each lane. Work on the others always forks from the main one and joins it again.
class Lanes {
 public:
  Lanes();

  [[nodiscard]] cudaStream_t stream(int lane) const { return streams_[lane].get(); }
  [[nodiscard]] cudaStream_t main() const { return stream(0); }

  /// Queues the steps, wave after wave.
  void queue(std::span<const Step> steps, const Launcher& launch) const;

 private:
  void queue_wave(std::span<const Step> steps, const Launcher& launch) const;

  std::array<Stream, lane_count> streams_;
  /// Marks how far each lane has been queued.
  std::array<Event, lane_count> marks_;
};

}  // namespace accel
