#include "support/array.hpp"

#include <sys/mman.h>

#include <cstdint>

#include "support/arithmetic.hpp"

namespace cholfact {
namespace {

/// Clearing a huge page takes about as long as the faults of small pages of this total size.
constexpr std::size_t least_mapped = huge_page / 2;

}  // namespace

void* allocate_block(std::size_t bytes) {
  if (bytes < least_mapped) return ::operator new(bytes);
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

void free_block(void* block, std::size_t bytes) noexcept {
  if (bytes < least_mapped) return ::operator delete(block);
  munmap(block, round_up<std::size_t>(bytes, huge_page));
}

}  // namespace cholfact
