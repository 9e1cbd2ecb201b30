#include <algorithm>
#include <cmath>
#include <future>
#include <numbers>
#include <thread>

#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/hard_problems.hpp"
#include "support/reference.hpp"

// Faults that other solvers' users have met, and the means to judge a solution, on every back end.
namespace cholfact::test {
namespace {

TEST_P(AnyBackEnd, NamesAMissingDiagonalDeepInASubtree) {
  const SymmetricMatrix good = matrices::generate("laplace3d:12");
  Solver solver(options_);
  for (const Index row : {0, 777, good.n - 1}) {
    const SymmetricMatrix bad = without_diagonal(good, row);
    solver.analyse(bad);
    EXPECT_EQ(failing_row(solver, bad), row);
  }
  solver.analyse(good);
  solver.factorize(good.values);
  EXPECT_TRUE(solves(solver, good));
}

TEST_P(AnyBackEnd, OverflowInAnyFrontIsNoSuccess) {
  const SymmetricMatrix good = matrices::generate("laplace3d:12");
  Solver solver = factor(good);
  for (Index column = 0; column + 1 < good.n; column += 101) {
    SymmetricMatrix bad = good;
    const Count entry = good.column_start[column] + 1;
    bad.values[entry] = column % 2 == 0 ? 1e200 : -1.7e308;
    const Index row = failing_row(solver, bad);
    EXPECT_TRUE(row == column || row == good.rows[entry]) << row << " for column " << column;
  }
  solver.factorize(good.values);
  EXPECT_TRUE(solves(solver, good));
}

TEST_P(AnyBackEnd, FactorsValuesAtTheEndsOfTheRange) {
  const SymmetricMatrix plain = matrices::generate("laplace3d:10");
  Solver solver = factor(plain);
  const double logdet = solver.logdet();
  for (const int power : {1020, -1000, -1030}) {
    SymmetricMatrix a = plain;
    for (Scalar& value : a.values) value = std::ldexp(value, power);
    solver.factorize(a.values);
    const double expected = logdet + a.n * power * std::numbers::ln2;
    EXPECT_NEAR(solver.logdet(), expected, 1e-12 * std::abs(expected));
  }
}

TEST_P(AnyBackEnd, RefusesToRefactorAnotherPatternAndKeepsItsFactor) {
  const SymmetricMatrix a = matrices::generate("laplace3d:8");
  Solver solver = factor(a);
  const auto refuses = [&](const SymmetricMatrix& other, const char* words) {
    return fails_with(ErrorKind::bad_input, words, [&] { solver.refactorize(other); });
  };
  EXPECT_TRUE(refuses(with_entry_moved(a, 100), "not the analysed one: column 101 differs"));
  EXPECT_TRUE(refuses(without_diagonal(a, 7), "column 8 differs"));
  EXPECT_TRUE(refuses(matrices::generate("laplace3d:7"), "343 columns in place of 512"));
  EXPECT_TRUE(refuses({a.n, {0, 5}, {}, {}}, "must rise"));
  EXPECT_TRUE(solves(solver, a));

  const SymmetricMatrix scaled = badly_scaled(a, 2);
  solver.refactorize(scaled);
  EXPECT_TRUE(solves(solver, scaled));
}

TEST_P(AnyBackEnd, GivesEachRowItsPivot) {
  for (const auto& [name, a] : small_problems()) {
    double logdet = 0;
    for (const Scalar pivot : factor(a).pivots()) logdet += std::log(pivot);
    EXPECT_NEAR(logdet, reference_logdet(a), 1e-11 * std::max(1.0, std::abs(logdet))) << name;
  }
  // Scaling a row scales its own pivot, wherever the ordering puts it.
  const SymmetricMatrix plain = matrices::generate("laplace3d:12");
  SymmetricMatrix scaled = badly_scaled(plain, 100);
  const std::vector<Scalar> plain_pivots = factor(plain).pivots();
  const std::vector<Scalar> pivots = factor(scaled).pivots();
  for (Index row = 0; row < plain.n; ++row) {
    ASSERT_NEAR(pivots[row] / diagonal_of(scaled, row), plain_pivots[row] / 6, 1e-14) << row;
  }
}

TEST_P(AnyBackEnd, EstimatesTheConditionAndSeesThroughScaling) {
  // The inverse has the entries min(i, j), from 1, and the norm of the matrix is 4.
  const SymmetricMatrix chain = spring_chain(500, 1);
  const Condition plain = factor(chain).condition(chain);
  EXPECT_NEAR(plain.estimate, 4 * 500 * 501 / 2.0, 1e-3);
  const SymmetricMatrix scaled = badly_scaled(chain, 100);
  const Condition condition = factor(scaled).condition(scaled);
  EXPECT_GT(condition.estimate, 1e120);
  EXPECT_NEAR(condition.scaled, plain.scaled, 1e-3);

  const SymmetricMatrix extreme{2, {0, 1, 2}, {0, 1}, {1e300, 1e-300}};
  EXPECT_EQ(factor(extreme).condition(extreme).estimate, std::numeric_limits<double>::max());
  EXPECT_NEAR(factor(extreme).condition(extreme).scaled, 1, 1e-14);
}

TEST_P(AnyBackEnd, ASingularStiffnessFailsOrShowsInItsPivotsAndCondition) {
  int passed = 0;
  for (int k = 1; k <= 20; ++k) {
    SymmetricMatrix a = spring_chain(300, 0, {0.1 * k, 0.7, 1.3});
    Solver solver(options_);
    solver.analyse(a);
    if (failing_row(solver, a) != none) continue;
    ++passed;
    EXPECT_LT(std::ranges::min(solver.pivots()), 1e-12);
    EXPECT_GT(solver.condition(a).scaled, 1e15);
  }
  EXPECT_GT(passed, 0);
}

TEST_P(AnyBackEnd, RefinementGainsDigitsAndStopsByItself) {
  // Whole numbers keep b exact.
  const SymmetricMatrix a = spring_chain(2000, 1, {1, 30'000, 7});
  DenseMatrix exact = random_vectors(a.n, 3);
  for (Scalar& value : exact.values) value = std::round(1000 * value);
  std::fill_n(exact.values.begin(), a.n, 0);
  const DenseMatrix b = multiply(a, exact);
  const Solver solver = factor(a);
  DenseMatrix x = solver.solve(b);
  const double before = relative_difference(x.values, exact.values);
  EXPECT_GT(before, 1e-11);
  EXPECT_EQ(solver.refine(a, b, x, 0), 0);
  EXPECT_LT(solver.refine(a, b, x, 100), 10);
  EXPECT_LT(relative_difference(x.values, exact.values), before / 100);
  EXPECT_LE(backward_error(a, x, b), 1e-16);
}

TEST_P(AnyBackEnd, TellsItsProgressOnTheCallingThread) {
  std::vector<double> shares;
  options_.on_progress = [&, caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    shares.push_back(share);
  };
  static_cast<void>(factor(matrices::generate("laplace3d:16")));
  ASSERT_GE(shares.size(), 2);
  EXPECT_EQ(shares.front(), 0);
  EXPECT_EQ(shares.back(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
}

TEST_P(AnyBackEnd, ManyThreadsJudgeAndSolveWithOneFactor) {
  const SymmetricMatrix a = matrices::generate("laplace3d:11");
  const Solver solver = factor(a);
  const DenseMatrix b = random_vectors(a.n, 2);
  const auto work = [&] {
    DenseMatrix x = solver.solve(b);
    solver.refine(a, b, x, 2);
    return std::tuple(x.values, solver.pivots(), solver.condition(a).estimate,
                      solver.statistics().nnz_l);
  };
  const auto expected = work();
  std::vector<std::future<decltype(work())>> others(4);
  for (auto& other : others) other = std::async(std::launch::async, work);
  for (auto& other : others) EXPECT_TRUE(other.get() == expected);
}

}  // namespace
}  // namespace cholfact::test
