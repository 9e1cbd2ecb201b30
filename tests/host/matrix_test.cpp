#include <cmath>

#include "support/expectations.hpp"

namespace cholfact::test {
namespace {

/// [4 1; 1 3]
SymmetricMatrix two_by_two() {
  return {2, {0, 2, 3}, {0, 1, 1}, {4, 1, 3}};
}

TEST(Matrix, MultiplyUsesBothTriangles) {
  EXPECT_EQ(multiply(two_by_two(), {2, 2, {1, 2, 0, -1}}).values,
            (std::vector<Scalar>{6, 7, -1, -3}));
}

TEST(Matrix, BackwardErrorIsThatOfTheWorstColumn) {
  // The second column has a residual of 1, with |A| = 5, |x| = 2 and |b| = 8.
  EXPECT_DOUBLE_EQ(backward_error(two_by_two(), {2, 2, {1, 2, 1, 2}}, {2, 2, {6, 7, 6, 8}}),
                   1.0 / 18);
  EXPECT_EQ(backward_error(two_by_two(), {2, 1, {0, 0}}, {2, 1, {0, 0}}), 0);
  EXPECT_TRUE(
      std::isnan(backward_error(two_by_two(), {2, 2, {NAN, 2, 1, 2}}, {2, 2, {6, 7, 6, 8}})));
}

TEST(Matrix, MalformedPatternsAreRefused) {
  const auto refused = [](const std::string& words, const SymmetricMatrix& a) {
    return fails_with(ErrorKind::bad_input, words, [&] { Solver().analyse(a); });
  };
  EXPECT_TRUE(refused("needs n + 1", {2, {0, 1}, {0}, {}}));
  EXPECT_TRUE(refused("must rise", {2, {0, 3, 2}, {0, 1}, {}}));
  EXPECT_TRUE(refused("(3, 1) is outside", {2, {0, 2, 3}, {0, 2, 1}, {}}));
  EXPECT_TRUE(refused("(0, 1) is outside", {2, {0, 2, 3}, {-1, 1, 1}, {}}));
  EXPECT_TRUE(refused("must rise from 0", {2, {1, 3, 4}, {1, 2, 2}, {}}));
  EXPECT_TRUE(refused("(1, 2) is above the diagonal", {2, {0, 1, 3}, {0, 0, 1}, {}}));
  EXPECT_TRUE(refused("(1, 1) is repeated or out of order", {2, {0, 2, 3}, {1, 0, 1}, {}}));
  EXPECT_TRUE(refused("(1, 1) is repeated or out of order", {2, {0, 2, 3}, {0, 0, 1}, {}}));
}

TEST(Matrix, MismatchedVectorsAreRefused) {
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "3 rows", [] {
    multiply(two_by_two(), {3, 1, {1, 2, 3}});
  }));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "has 1 values", [] {
    multiply(two_by_two(), {2, 1, {1}});
  }));
}

}  // namespace
}  // namespace cholfact::test
