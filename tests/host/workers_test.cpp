#include "support/workers.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

namespace cholfact::test {
namespace {

TEST(Workers, NestedLoopsRunEachTaskOnceWithScratchOfItsOwn) {
  Workers workers(5);
  PerWorker<std::atomic<int>> users(workers);
  std::vector<int> runs(7 * 11 * 13);
  workers.for_each(7, [&](Index i) {
    workers.for_each(11, [&](Index j) {
      workers.for_each(13, [&](Index k) {
        EXPECT_EQ(++users.own(), 1);
        std::this_thread::yield();
        ++runs[(i * 11 + j) * 13 + k];
        --users.own();
      });
    });
  });
  EXPECT_EQ(runs, std::vector<int>(runs.size(), 1));
}

TEST(Workers, TheFirstFailureIsThrownAndTheWorkersGoOn) {
  Workers workers(4);
  for (int round = 0; round < 100; ++round) {
    try {
      workers.for_each(9, [&](Index i) {
        workers.for_each(9, [&](Index j) {
          if (i >= 3 && j >= 4) throw std::runtime_error(std::to_string(10 * i + j));
        });
      });
      FAIL();
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "34");
    }
  }
}

}  // namespace
}  // namespace cholfact::test
