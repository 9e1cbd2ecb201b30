#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "basics.hpp"

namespace accel {

/// An array of plain records, which are unset until they are written. Threads can then share the
/// first touch of its memory, which costs more than filling it does.
template <class Item>
class Table {
 public:
  Table() = default;

  explicit Table(Offset size) : size_(size) {
    constexpr Offset huge_page = Offset{2} << 20;
    const Offset needed = bytes_of<Item>(size + 1);
    const Offset alignment = needed >= huge_page / 2 ? huge_page : alignof(std::max_align_t);
    const Offset bytes = round_up(needed, alignment);
    items_.reset(static_cast<Item*>(std::aligned_alloc(alignment, bytes)));
    if (!items_) throw std::bad_alloc();
    if (alignment == huge_page) madvise(items_.get(), bytes, MADV_HUGEPAGE);
  }

  [[nodiscard]] Offset size() const { return size_; }
  [[nodiscard]] Item* data() const { return items_.get(); }
  [[nodiscard]] Item* begin() const { return data(); }
  [[nodiscard]] Item* end() const { return data() + size_; }
  Item& operator[](Offset index) const { return data()[index]; }

 private:
  struct Free {
    void operator()(Item* items) const { std::free(items); }
  };

  std::unique_ptr<Item, Free> items_;
  Offset size_ = 0;
};

}  // namespace accel
