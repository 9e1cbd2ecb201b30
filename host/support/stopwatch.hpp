#pragma once

#include <chrono>

namespace cholfact {

/// Runs the work and returns its wall-clock time.
template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace cholfact
