#include "allocations.hpp"

#include <cstdlib>
#include <new>

using cholfact::test::allocations;
using cholfact::test::doomed;
using cholfact::test::live;

[[gnu::noinline]] void* operator new(std::size_t size) {
  void* const memory = allocations++ == doomed ? nullptr : std::malloc(size + 1);
  if (memory == nullptr) throw std::bad_alloc();
  ++live;
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (memory != nullptr) --live;
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}
