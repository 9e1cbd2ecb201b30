#include "support/allocator.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "support/arithmetic.hpp"

namespace cholfact {
namespace {

/// Clearing a huge page takes about as long as the faults of small pages of this total size.
constexpr std::size_t least_mapped = huge_page / 2;

constexpr std::align_val_t cache_line_bytes{64};

}  // namespace

void* allocate_block(std::size_t bytes, Alignment alignment) {
  if (bytes < least_mapped) {
    return alignment == Alignment::ordinary ? ::operator new(bytes)
                                            : ::operator new(bytes, cache_line_bytes);
  }
  const auto size = round_up<std::size_t>(bytes, huge_page);
  void* const mapped =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  // Only aligned stretches can be huge pages.
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  char* const block = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + size, huge_page - lead);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

void free_block(void* block, std::size_t bytes, Alignment alignment) noexcept {
  if (bytes >= least_mapped) {
    munmap(block, round_up<std::size_t>(bytes, huge_page));
  } else if (alignment == Alignment::ordinary) {
    ::operator delete(block);
  } else {
    ::operator delete(block, cache_line_bytes);
  }
}

void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace cholfact
