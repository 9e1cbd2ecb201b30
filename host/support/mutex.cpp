#include "support/mutex.hpp"

#include <pthread.h>

namespace cholfact {
namespace {

std::uint32_t generation = 1;

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

}  // namespace

std::uint32_t process_generation() {
  return generation;
}

}  // namespace cholfact
