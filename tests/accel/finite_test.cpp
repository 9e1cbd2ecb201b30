#include "runtime/finite.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace accel {
namespace {

TEST(FiniteSearch, LooksAtEveryRowAndNotBetweenColumns) {
  constexpr Offset rows = 70'000;
  constexpr Offset stride = rows + 1;
  std::vector<Scalar> b(2 * stride, 1e308);
  b[rows] = b.back() = NAN;
  EXPECT_TRUE(are_finite(b.data(), rows, 2, stride, CallerThreads()));
  for (const Offset place :
       {Offset{0}, Offset{32767}, Offset{32768}, rows - 1, stride, stride + rows - 1}) {
    for (const Scalar poison : {NAN, INFINITY, -INFINITY}) {
      b[place] = poison;
      EXPECT_FALSE(are_finite(b.data(), rows, 2, stride, CallerThreads())) << place;
    }
    b[place] = 0;
  }
}

}  // namespace
}  // namespace accel
