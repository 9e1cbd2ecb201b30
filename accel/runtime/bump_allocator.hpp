#pragma once

#include <cstddef>

#include "basics.hpp"

namespace accel {

/// Hands out consecutive, aligned parts of one allocation, which are never freed singly. Given
/// null, it hands out null and only adds up their sizes.
class BumpAllocator {
 public:
  explicit BumpAllocator(void* memory) : memory_(static_cast<std::byte*>(memory)) {}

  template <class Item>
  Item* take(Offset count) {
    constexpr Offset alignment = 256;
    std::byte* const part = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += round_up(bytes_of<Item>(count), alignment);
    return reinterpret_cast<Item*>(part);
  }

  [[nodiscard]] Offset used() const { return used_; }

 private:
  std::byte* memory_;
  Offset used_ = 0;
};

}  // namespace accel
