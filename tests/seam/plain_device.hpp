#pragma once

#include <atomic>
#include <vector>

#include "dense/channel.hpp"
#include "tally.hpp"

namespace stand_in {

/// A device for the dense routines, made of host memory that starts as NaN. Its channels upload at
/// once and do all else as late as their contract allows, so that a missing order spoils a result.
class PlainDevice : public accel::Device {
 public:
  /// It may take this many bytes, less those that the tally holds.
  PlainDevice(accel::Offset capacity, accel::Tally& tally) : capacity_(capacity), tally_(tally) {}

  std::span<double> take_memory(accel::Offset least, accel::Offset most) override;
  void return_memory() override;
  std::unique_ptr<accel::Channel> open_channel(int buffer_size) override;

  /// Declines unless this many more bytes fit.
  void require_room(accel::Offset bytes) const;

  /// The channels opened, transfers and jobs until one fails; none does while this is negative.
  std::atomic<int> steps_to_failure = -1;

 private:
  class Channel;

  accel::Offset capacity_;
  accel::Tally& tally_;
  std::vector<double> memory_;
};

}  // namespace stand_in
