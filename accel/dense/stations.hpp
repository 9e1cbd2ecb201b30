#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "dense/cache.hpp"

namespace accel {

/// The dense routines' share of the device: a station for each call that may run at once. The first
/// has most of the memory, and the cache.
class Stations {
 public:
  /// It takes nothing until a station is wanted. The device and the tally must outlive it.
  Stations(Device& device, Tally& tally, const accel_options& options)
      : device_(device), tally_(tally), memory_(options.dense_memory), callers_(options.callers) {}

  /// A station that the holder has to itself.
  class Hold {
   public:
    Hold(Stations& owner, Station& station) : owner_(owner), station_(station) {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    [[nodiscard]] Station& station() const { return station_; }
    /// Null unless this is the first station.
    [[nodiscard]] Cache* cache() const;

   private:
    Stations& owner_;
    Station& station_;
  };

  /// Waits for the first station. Both of these decline if the stations cannot be set up.
  Hold first();
  /// Declines if all are busy.
  Hold any();

  /// See Cache::touches.
  [[nodiscard]] bool flagged(Block block, bool outputs_only) const;

 private:
  void open();

  Device& device_;
  Tally& tally_;
  Offset memory_;
  int callers_;
  std::deque<Station> stations_;
  std::optional<Cache> cache_;
  mutable std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace accel
