#include "dense/cache.hpp"

#include <algorithm>

#include "failure.hpp"

namespace accel {

void Cache::flag(const Region& region, bool is_output) {
  require(!touches(region.block), "the matrix overlaps one that is flagged");
  if (Heap::size_for(region.block) > std::ssize(workspace_.heap.memory())) {
    throw Failure(ACCEL_DECLINED, "the matrix is larger than the room for flagged matrices",
                  ACCEL_CAUSE_DEVICE_MEMORY);
  }
  const std::lock_guard lock(mutex_);
  entries_.push_back({region, is_output});
}

Cache::Entry Cache::unflag(Block matrix) {
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    const Block& own = entry.region.block;
    return own.data == matrix.data && own.rows == matrix.rows && own.columns == matrix.columns;
  });
  require(found != entries_.end(), "the matrix is not flagged");
  const Entry entry = *found;
  const std::lock_guard lock(mutex_);
  entries_.erase(found);
  return entry;
}

bool Cache::touches(Block block, bool outputs_only) const {
  const std::lock_guard lock(mutex_);
  return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return (entry.is_output || !outputs_only) && may_overlap(entry.region.block, block);
  });
}

bool Cache::empty() const {
  const std::lock_guard lock(mutex_);
  return entries_.empty();
}

void Cache::announce(const Region& operand) {
  for (Entry& entry : entries_) {
    if (!may_overlap(entry.region.block, operand.block)) continue;
    if (part_of_copy(entry.region, operand, entry.copy)) {
      entry.used_in = call_;
    } else {
      release(entry);
      entry.bypassed_in = call_;
    }
  }
}

Cache::Entry* Cache::find(const Region& operand) {
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return part_of_copy(entry.region, operand, entry.copy).has_value();
  });
  if (found == entries_.end()) return nullptr;
  Entry& entry = *found;
  if (entry.copy.data != nullptr) {
    ++tally_.cache_hits;
    return &entry;
  }
  ++tally_.cache_misses;
  if (entry.bypassed_in != call_) entry.copy = make_room(entry.region.block);
  if (entry.copy.data == nullptr) {
    entry.bypassed_in = call_;
    return nullptr;
  }
  workspace_.load(entry.region.block, entry.copy, entry.region.shape);
  return &entry;
}

// A factorization sweeps over the same matrices at each step. Evicting the one that was used last
// keeps the others for the next sweep, where evicting the oldest would miss every time.
Block Cache::make_room(Block like) {
  if (Heap::size_for(like) > std::ssize(workspace_.heap.memory())) return {};
  while (true) {
    if (const Block room = workspace_.heap.take(like); room.data != nullptr) return room;
    Entry* latest = nullptr;
    for (Entry& entry : entries_) {
      if (entry.copy.data == nullptr || entry.used_in == call_) continue;
      if (latest == nullptr || entry.used_in > latest->used_in) latest = &entry;
    }
    if (latest == nullptr) return {};
    release(*latest);
    ++tally_.evictions;
  }
}

void Cache::flush(const Region& part) {
  workspace_.channel->publish();
  for (Entry& entry : entries_) {
    if (!entry.dirty || !may_overlap(entry.region.block, part.block)) continue;
    const std::optional<Block> copy = part_of_copy(entry.region, part, entry.copy);
    if (!copy || part_of_copy(part, entry.region, {})) {
      write_back(entry);
    } else {
      workspace_.channel->download(*copy, part.block, part.shape);
      workspace_.channel->finish_downloads();
    }
  }
}

void Cache::flush() {
  for (Entry& entry : entries_) write_back(entry);
}

void Cache::release(Block block) {
  for (Entry& entry : entries_) {
    if (may_overlap(entry.region.block, block)) release(entry);
  }
}

void Cache::release() {
  for (Entry& entry : entries_) release(entry);
}

void Cache::write_back(Entry& entry) {
  if (!entry.dirty) return;
  workspace_.channel->publish();
  workspace_.channel->download(entry.copy, entry.region.block, entry.region.shape);
  workspace_.channel->finish_downloads();
  entry.dirty = false;
}

void Cache::release(Entry& entry) {
  write_back(entry);
  workspace_.heap.release(entry.copy);
  entry.copy = {};
}

}  // namespace accel
