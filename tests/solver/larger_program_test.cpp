#include <cfenv>
#include <cmath>
#include <future>

#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/callers_arrays.hpp"
#include "support/float_environment.hpp"
#include "support/forks.hpp"
#include "support/hard_problems.hpp"

// The solver among a program's own floating-point settings and forks, on every back end.
namespace cholfact::test {
namespace {

template <class Matrix>
Matrix times(Matrix matrix, Scalar factor) {
  for (Scalar& value : matrix.values) value *= factor;
  return matrix;
}

TEST_P(AnyBackEnd, TrapsAndRoundingAreTheCallersOwn) {
  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  const SymmetricMatrix indefinite = shifted(a, -3);
  const DenseMatrix b = random_vectors(a.n, 2);
  const DenseMatrix expected = factor(a).solve(b);

  const FloatEnvironment restored;
  if (feenableexcept(traps) < 0) GTEST_SKIP() << "this processor has no floating-point traps";
  std::fesetround(FE_UPWARD);
  const auto is_callers = [] {
    return fegetexcept() == traps && std::fegetround() == FE_UPWARD &&
           current_underflow() == Underflow::gradual;
  };
  options_.on_progress = [&](double /*share*/) { EXPECT_TRUE(is_callers()); };
  Solver solver = factor(a);
  EXPECT_NE(failing_row(solver, indefinite), none);
  EXPECT_TRUE(is_callers());
  std::feclearexcept(FE_ALL_EXCEPT);
  solver.factorize(a.values);
  const DenseMatrix x = solver.solve(b);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  EXPECT_EQ(x.values, expected.values);
  EXPECT_TRUE(is_callers());
}

TEST_P(AnyBackEnd, SolvesNearUnderflowEvenForACallerThatFlushes) {
  const SymmetricMatrix plain = matrices::generate("laplace3d:10");
  const DenseMatrix ones{plain.n, 1, std::vector<Scalar>(plain.n, 1)};
  Solver solver = factor(plain);
  for (const auto& [of_a, of_x] :
       {std::pair(1e-308, 1.0), {1.0, 1e-308}, {1e300, 1e-308}, {1e-150, 1e-158}}) {
    SCOPED_TRACE(testing::Message() << of_a << " and " << of_x);
    const SymmetricMatrix a = times(plain, of_a);
    const DenseMatrix b = multiply(a, times(ones, of_x));
    DenseMatrix x;
    {
      const UnderflowScope callers(Underflow::flushed);
      solver.factorize(a.values);
      x = solver.solve(b);
      EXPECT_LE(backward_error(a, x, b), 1e-14);
    }
    for (const Scalar value : x.values) ASSERT_NEAR(value / of_x, 1, 1e-12);
  }
}

TEST_P(AnyBackEnd, OneTinyRowOrColumnIsNotFlushed) {
  SymmetricMatrix a = matrix_with(400, chain_edges(399));
  diagonal_of(a, 399) = 1e-310;
  const Solver solver = factor(a);
  EXPECT_NEAR(solver.pivots()[399] / 1e-310, 1, 1e-12);

  const SymmetricMatrix plain = matrices::generate("laplace3d:6");
  DenseMatrix b = random_vectors(plain.n, 3);
  for (Index i = 0; i < plain.n; ++i) b.values[plain.n + i] *= 1e-307;
  EXPECT_LE(backward_error(plain, factor(plain).solve(b), b), 1e-14);
}

TEST_P(AnyBackEnd, EveryFactorizationFindsItsSmallestPivot) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    Solver solver(options_);
    CallersMatrix both(a, Stored::both, {}, 1);
    both.analyse_with(solver);
    EXPECT_EQ(solver.smallest_pivot().row, none);
    solver.factorize(both.values, 0.25);
    std::vector<Scalar> ratios = solver.pivots();
    for (Index i = 0; i < a.n; ++i) ratios[i] /= a.values[a.column_start[i]] + 0.25;
    const SmallestPivot found = solver.statistics().smallest_pivot;
    EXPECT_FALSE(found.nearly_singular);
    if (a.n == 0) continue;
    EXPECT_EQ(found.ratio, std::ranges::min(ratios));
    EXPECT_EQ(found.ratio, ratios.at(found.row));
  }
}

TEST_P(AnyBackEnd, ASingularMatrixThatPassesIsFlagged) {
  int passed = 0;
  for (int k = 1; k <= 20; ++k) {
    const SymmetricMatrix a = spring_chain(k % 2 == 0 ? 2 : 300, 0, {0.1 * k, 0.7, 1.3});
    Solver solver(options_);
    solver.analyse(a);
    const bool passes = failing_row(solver, a) == none;
    passed += passes ? 1 : 0;
    EXPECT_EQ(solver.statistics().smallest_pivot.nearly_singular, passes);
  }
  EXPECT_GT(passed, 0);
  EXPECT_FALSE(factor(badly_scaled(spring_chain(300, 1), 200)).smallest_pivot().nearly_singular);
}

TEST_P(AnyBackEnd, TheChildOfAForkUsesFreesAndMakesFactors) {
  if (has_sanitizer("__tsan_init")) GTEST_SKIP() << "ThreadSanitizer cannot follow a fork";
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  Solver used = factor(a);
  std::optional<Solver> freed = factor(a);
  Solver replaced = factor(a);
  const bool is_resident = back_end() == Accel::on && GetParam() == 0;

  // It holds the solver's locks at some of the forks.
  std::atomic<bool> is_done = has_sanitizer("__asan_init");
  const std::future<void> solving = std::async(std::launch::async, [&] {
    while (!is_done) EXPECT_TRUE(solves(used, a, 8));
  });
  const auto in_child = [&] {
    const auto solve = [&] { EXPECT_TRUE(solves(used, a)); };
    if (is_resident) {
      EXPECT_TRUE(fails_with(ErrorKind::other, "forked", solve));
    } else {
      solve();
    }
    used.factorize(a.values);
    solve();
    EXPECT_FALSE(used.statistics().accel.used);
    freed.reset();
    if (back_end() == Accel::on) {
      EXPECT_TRUE(fails_with(ErrorKind::resource, "forked", [&] { replaced.analyse(a); }));
    }
    replaced = factored(a, {.threads = 3, .ordering = Ordering::metis, .permutation = {}});
    EXPECT_TRUE(solves(replaced, a));
  };
  for (int round = 0; round < 4; ++round) EXPECT_TRUE(holds_in_child(in_child));
  is_done = true;
  solving.wait();
  EXPECT_TRUE(solves(*freed, a));
}

}  // namespace
}  // namespace cholfact::test
