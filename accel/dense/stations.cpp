#include "dense/stations.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"

namespace accel {
namespace {

constexpr Offset default_bytes = Offset{1} << 30;

/// Pieces of 8 MiB pay for waking the threads that copy them. A further station's caller copies by
/// itself, and its pieces stay in its cache.
constexpr int first_edge = 1024;
constexpr int further_edge = 512;

/// The further stations together take at most a quarter of the memory, and this much each.
constexpr Offset further_size = (Offset{96} << 20) / bytes_of<Scalar>(1);
constexpr int most_stations = 32;

}  // namespace

Stations::Hold::~Hold() {
  {
    const std::lock_guard lock(owner_.mutex_);
    station_.busy = false;
  }
  owner_.freed_.notify_all();
}

Cache* Stations::Hold::cache() const {
  return &station_ == &owner_.stations_.front() ? &*owner_.cache_ : nullptr;
}

Stations::Hold Stations::first() {
  std::unique_lock lock(mutex_);
  open();
  freed_.wait(lock, [&] { return !stations_.front().busy; });
  stations_.front().busy = true;
  return {*this, stations_.front()};
}

Stations::Hold Stations::any() {
  const std::lock_guard lock(mutex_);
  open();
  // The first is the quickest, but calls on flagged matrices can use no other.
  const std::size_t start = cache_->empty() ? 0 : 1;
  for (std::size_t s = start; s < start + stations_.size(); ++s) {
    Station& station = stations_[s % stations_.size()];
    if (!std::exchange(station.busy, true)) return {*this, station};
  }
  throw Failure(ACCEL_DECLINED, "the GPU is busy with other calls");
}

bool Stations::flagged(Block block, bool outputs_only) const {
  const std::lock_guard lock(mutex_);
  return cache_ && cache_->touches(block, outputs_only);
}

void Stations::open() {
  if (cache_) return;
  try {
    const Offset least = bytes_of<Scalar>(Station::least_size);
    const std::span<Scalar> memory =
        device_.take_memory(least, std::max(least, memory_ > 0 ? memory_ : default_bytes));
    const Offset units = std::ssize(memory) / 4 / Station::least_size;
    const Offset further = std::min<Offset>(std::clamp(callers_, 1, most_stations) - 1, units);
    const Offset size =
        further == 0 ? 0 : std::min(further_size, units / further * Station::least_size);

    stations_.emplace_back(device_, memory.subspan(further * size), first_edge);
    for (Offset s = 0; s < further; ++s) {
      stations_.emplace_back(device_, memory.subspan(s * size, size), further_edge);
    }
  } catch (const std::exception& error) {
    stations_.clear();
    device_.return_memory();
    throw Failure(ACCEL_DECLINED, error.what());
  }
  cache_.emplace(stations_.front(), tally_);
  tally_.cache_bytes = static_cast<Offset>(stations_.front().heap.memory().size_bytes());
  tally_.callers = static_cast<int>(stations_.size());
}

}  // namespace accel
