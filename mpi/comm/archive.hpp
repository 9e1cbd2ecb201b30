#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "cholfact/types.hpp"

// Turns nested structs into bytes for a message, and back. A struct that holds vectors lists its
// members in `static auto members(auto& self)`. All ranks must lay out numbers alike.
namespace cholfact::mpi {

/// Calls flat(span) on each stretch of plain memory in the item. A vector's length comes before its
/// elements, and takes effect if `flat` changes it.
template <class Item, class Flat>
void for_each_flat_part(Item& item, const Flat& flat) {
  if constexpr (std::is_trivially_copyable_v<Item>) {
    flat(std::span(&item, 1));
  } else if constexpr (requires { typename Item::value_type; }) {
    std::size_t size = item.size();
    flat(std::span(&size, 1));
    if constexpr (!std::is_const_v<Item>) item.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename Item::value_type>) {
      flat(std::span(item));
    } else {
      for (auto& element : item) for_each_flat_part(element, flat);
    }
  } else {
    std::apply([&](auto&... member) { (for_each_flat_part(member, flat), ...); },
               Item::members(item));
  }
}

/// The length of the item's archive, which is also about its memory.
template <class Item>
Count archived_size(const Item& item) {
  std::size_t size = 0;
  for_each_flat_part(item, [&](auto part) { size += part.size_bytes(); });
  return static_cast<Count>(size);
}

/// These two return the end of the archive.
template <class Item>
std::byte* write_archive(const Item& item, std::byte* next) {
  for_each_flat_part(item, [&](auto part) {
    next = std::copy_n(std::as_bytes(part).data(), part.size_bytes(), next);
  });
  return next;
}

template <class Item>
const std::byte* read_archive(Item& item, const std::byte* next) {
  for_each_flat_part(item, [&](auto part) {
    std::copy_n(next, part.size_bytes(), std::as_writable_bytes(part).data());
    next += part.size_bytes();
  });
  return next;
}

}  // namespace cholfact::mpi
