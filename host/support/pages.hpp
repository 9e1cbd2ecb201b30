#pragma once

#include <sys/mman.h>

#include <vector>

#include "support/workers.hpp"

namespace cholfact {

/// Reserves room and has all workers touch its pages, huge ones if possible. A std::vector clears
/// its items on one thread, which would otherwise take every page fault too.
template <class Item>
void reserve_pages(std::vector<Item>& items, Count size, Workers& workers) {
  constexpr Count page = Count{4} << 10;
  items.reserve(size);
  auto* const room = reinterpret_cast<char*>(items.data());
  const auto lead = static_cast<Count>(-reinterpret_cast<std::uintptr_t>(room) % huge_page);
  const Count huge_pages = (size * Count{sizeof(Item)} - lead) / huge_page;
  if (huge_pages <= 0) return;
  madvise(room + lead, huge_pages * huge_page, MADV_HUGEPAGE);
  workers.for_each(static_cast<Index>(huge_pages), [&](Index number) {
    for (Count byte = 0; byte < huge_page; byte += page) room[lead + number * huge_page + byte] = 0;
  });
}

}  // namespace cholfact
