#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include "support/allocator.hpp"

namespace cholfact {

template <class Item>
struct ArrayAllocator {
  using value_type = Item;

  ArrayAllocator() = default;
  template <class Other>
  explicit ArrayAllocator(const ArrayAllocator<Other>& /*other*/) {}

  Item* allocate(std::size_t count) {
    return static_cast<Item*>(allocate_block(count * sizeof(Item)));
  }
  void deallocate(Item* items, std::size_t count) { free_block(items, count * sizeof(Item)); }

  template <class Other>
  void construct(Other* item) {
    ::new (static_cast<void*>(item)) Other;
  }

  bool operator==(const ArrayAllocator&) const = default;
};

/// A vector for threads to fill. Numbers that are given no value start uninitialised, so that no
/// one thread has to touch all of their pages first.
template <class Item>
using Array = std::vector<Item, ArrayAllocator<Item>>;

}  // namespace cholfact
