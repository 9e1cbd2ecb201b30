#pragma once

#include <atomic>

// A program that links allocations.cpp has an operator new that counts, and fails on demand.
namespace cholfact::test {

inline std::atomic<long> allocations = 0;
inline std::atomic<long> live = 0;
/// The allocation that finds this count throws std::bad_alloc.
inline std::atomic<long> doomed = -1;

}  // namespace cholfact::test
