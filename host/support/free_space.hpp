#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "cholfact/types.hpp"

namespace cholfact {

/// Plans offsets in an array that has no end yet. Each request gets the smallest gap that holds it.
class FreeSpace {
 public:
  /// What lies before `begin` is taken.
  explicit FreeSpace(Count begin) : extent_(begin) {
    insert(begin, std::numeric_limits<Count>::max() - begin);
  }

  Count take(Count size) {
    if (size == 0) return 0;
    const auto [length, offset] = *by_size_.lower_bound({size, 0});
    erase(by_offset_.find(offset));
    if (length > size) insert(offset + size, length - size);
    extent_ = std::max(extent_, offset + size);
    return offset;
  }

  void release(Count offset, Count size) {
    if (size == 0) return;
    if (const auto next = by_offset_.find(offset + size); next != by_offset_.end()) {
      size += next->second;
      erase(next);
    }
    if (auto gap = by_offset_.lower_bound(offset); gap != by_offset_.begin()) {
      if (--gap; gap->first + gap->second == offset) {
        offset = gap->first;
        size += gap->second;
        erase(gap);
      }
    }
    insert(offset, size);
  }

  /// The size that the array needs.
  [[nodiscard]] Count extent() const { return extent_; }

 private:
  using Gaps = std::map<Count, Count>;

  void insert(Count offset, Count size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  void erase(Gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    by_offset_.erase(gap);
  }

  Gaps by_offset_;
  std::set<std::pair<Count, Count>> by_size_;
  Count extent_;
};

}  // namespace cholfact
