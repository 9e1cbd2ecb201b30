#pragma once

#include <gtest/gtest.h>

#include "cholfact/error.hpp"
#include "support/allocations.hpp"

namespace cholfact::test {

/// Runs the work with its first allocation failing, then its second, and so on. It must return
/// true, or throw for the lack of memory, and leave nothing allocated. Returns the number of
/// rounds.
template <class Work>
long fail_each_allocation(const Work& work) {
  // Libraries keep some of what they take at their first use.
  EXPECT_TRUE(work());
  for (long round = 0;; ++round) {
    const long before = live;
    doomed = allocations + round;
    bool right = false;
    try {
      right = work();
    } catch (const std::bad_alloc&) {
      right = allocations > doomed;
    } catch (const Error& error) {
      right = allocations > doomed && error.kind() == ErrorKind::resource;
      EXPECT_TRUE(right) << error.what();
    }
    const bool reached = allocations > doomed;
    doomed = -1;
    EXPECT_TRUE(right) << "after failing allocation " << round;
    EXPECT_EQ(live, before) << "after failing allocation " << round;
    if (!reached || testing::Test::HasFailure()) return round;
  }
}

}  // namespace cholfact::test
