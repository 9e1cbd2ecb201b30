#include <cmath>

#include "generators.hpp"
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

TEST(Matrix, ProductsKeepTwiceTheDigits) {
  const SymmetricMatrix a{3, {0, 3, 3, 3}, {0, 1, 2}, {1, 1, 1}};
  EXPECT_EQ(multiply(a, {3, 1, {0x1p90, 1, -0x1p90}}).values[0], 1);
  constexpr Scalar near_one = 1 + 0x1p-52;
  const SymmetricMatrix b{2, {0, 2, 2}, {0, 1}, {near_one, -1}};
  EXPECT_EQ(multiply(b, {2, 1, {near_one, 1 + 0x1p-51}}).values[0], 0x1p-104);
}

TEST(Matrix, OnlyAResultOverflows) {
  const SymmetricMatrix a{4, {0, 3, 3, 3, 4}, {0, 1, 2, 3}, {1.5e308, 1e308, -1e308, 1e-300}};
  EXPECT_EQ(multiply(a, {4, 1, {1, 1, 1, 1}}).values,
            (std::vector{1.5e308, 1e308, -1e308, 1e-300}));
  EXPECT_EQ(multiply(a, {4, 1, {-2, 0, 0, 0}}).values[0], -INFINITY);
}

TEST(Matrix, BackwardErrorDoesNotDependOnTheScale) {
  for (const auto& [of_a, of_x] :
       {std::pair(1021, -1021), {1021, -1}, {-1070, 1000}, {-500, -560}, {0, -1074}}) {
    SymmetricMatrix a = two_by_two();
    for (Scalar& value : a.values) value = std::ldexp(value, of_a);
    const DenseMatrix x{2, 1, {std::ldexp(1, of_x), std::ldexp(2, of_x)}};
    const DenseMatrix b{2, 1, {std::ldexp(6, of_a + of_x), std::ldexp(8, of_a + of_x)}};
    EXPECT_DOUBLE_EQ(backward_error(a, x, b), 1.0 / 18) << of_a << " and " << of_x;
  }
  const SymmetricMatrix huge{2, {0, 2, 3}, {0, 1, 1}, {1e308, 1e308, 1e308}};
  EXPECT_DOUBLE_EQ(backward_error(huge, {2, 1, {1e308, 0}}, {2, 1, {0, 0}}), 0.5);
  EXPECT_DOUBLE_EQ(backward_error(two_by_two(), {2, 1, {1e-300, 0}}, {2, 1, {1e300, 0}}), 1);
}

TEST(Matrix, ProductsHaveTheSameBitsOnAnyThreads) {
  const SymmetricMatrix a =
      renumbered(matrices::generate("laplace2d:250"), random_permutation(62'500, 1));
  const DenseMatrix x = random_vectors(a.n, 1);
  const DenseMatrix b = multiply(a, x, 1);
  EXPECT_EQ(multiply(a, x, 5).values, b.values);
  EXPECT_LE(backward_error(a, x, b, 5), 1.2e-16);
  std::vector<std::vector<Scalar>> refined;
  for (const int threads : {1, 5}) {
    DenseMatrix y = random_vectors(a.n, 1, 2);
    factored(a, {.threads = threads, .permutation = {}})
        .refine_solution(a.values, {b.values.data(), a.n}, {y.values.data(), a.n}, 1);
    EXPECT_LE(backward_error(a, y, b), 1e-14);
    refined.push_back(y.values);
  }
  EXPECT_EQ(refined[0], refined[1]);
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
  EXPECT_TRUE(refused("(8, 1) is outside", {3, {0, 3, 3, 4}, {0, 7, 2, 2}, {}}));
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
