#include <dlfcn.h>

#include <cerrno>
#include <cstddef>
#include <string_view>

#include "allocations.hpp"

// Counts and fails what allocations.cpp does, and also what C libraries and the large buffers take.
// It stands before glibc's allocator, whose own entry points these are.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* memory);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

using namespace cholfact::test;

/// libarchive checks only its buffers, and crashes or exits if a small allocation fails.
bool is_unchecked(const void* caller, std::size_t size) {
  Dl_info library{};
  return size < 1 << 14 && dladdr(caller, &library) != 0 &&
         std::string_view(library.dli_fname).find("libarchive") != std::string_view::npos;
}

template <class Allocate>
[[gnu::always_inline]] inline void* counted(bool is_new, std::size_t size,
                                            const Allocate& allocate) {
  const bool fails = allocations++ == doomed && !is_unchecked(__builtin_return_address(0), size);
  void* const memory = fails ? nullptr : allocate();
  if (memory == nullptr) errno = ENOMEM;
  if (memory != nullptr && is_new) ++live;
  return memory;
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
void* malloc(std::size_t size) noexcept {
  return counted(true, size, [&] { return __libc_malloc(size); });
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  return counted(true, count * size, [&] { return __libc_calloc(count, size); });
}

void* realloc(void* memory, std::size_t size) noexcept {
  return counted(memory == nullptr, size, [&] { return __libc_realloc(memory, size + 1); });
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return counted(true, size, [&] { return __libc_memalign(alignment, size); });
}

void free(void* memory) noexcept {
  if (memory != nullptr) --live;
  __libc_free(memory);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
