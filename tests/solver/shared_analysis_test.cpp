#include <future>

#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/callers_arrays.hpp"
#include "support/hard_problems.hpp"

// Several solvers with one analysis, and what works from the analysed pattern, on every back end.
namespace cholfact::test {
namespace {

TEST_P(AnyBackEnd, SolversThatShareAnAnalysisHaveFactorsOfTheirOwn) {
  const SymmetricMatrix a = matrices::generate("laplace3d:11");
  const DenseMatrix b = random_vectors(a.n, 2);
  // A memory limit covers them all.
  if (GetParam() != 1) options_.accel_memory = 0;
  Solver alone = factor(a);
  std::vector<Solver> solvers(4);
  solvers[0] = factor(a);
  for (int k = 1; k < 4; ++k) {
    solvers[k].share_analysis(solvers[k - 1]);
    EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", [&] { return solvers[k].logdet(); }));
    solvers[k].factorize(a.values, k);
  }
  EXPECT_THROW(solvers[2].factorize(a.values, -100), Error);
  solvers[2].factorize(a.values, 2);

  // Each outlives those that it came from.
  for (int k = 0; k < 4; ++k) {
    const Solver solver = std::move(solvers[k]);
    alone.factorize(a.values, k);
    EXPECT_EQ(solver.logdet(), alone.logdet());
    EXPECT_EQ(solver.solve(b).values, alone.solve(b).values);
    EXPECT_EQ(solver.l().values, alone.l().values);
    EXPECT_EQ(solver.statistics().threads, options_.threads);
    EXPECT_EQ(solver.statistics().accel.flop_share, alone.statistics().accel.flop_share);
  }
}

TEST_P(AnyBackEnd, SolversThatShareAnAnalysisWorkOnThreadsOfTheirOwn) {
  const SymmetricMatrix a = matrices::generate("laplace3d:9");
  const DenseMatrix b = random_vectors(a.n, 1);
  if (GetParam() != 1) options_.accel_memory = 0;
  const Solver first = factor(a);
  const auto work = [&](int shift) {
    DenseMatrix x = first.solve(b);
    for (int round = 0; round < 3; ++round) {
      Solver own;
      own.share_analysis(first);
      own.factorize(a.values, shift);
      x = own.solve(x);
    }
    return x.values;
  };
  std::vector<std::future<std::vector<Scalar>>> results(4);
  for (int k = 0; k < 4; ++k) results[k] = std::async(std::launch::async, work, k);
  for (int k = 0; k < 4; ++k) EXPECT_EQ(results[k].get(), work(k));
}

TEST_P(AnyBackEnd, ASharedAnalysisBringsItsFormatAndOrderButNotItsListener) {
  const SymmetricMatrix a = matrices::generate("laplace3d:6");
  CallersMatrix both(a, Stored::both, {.compression = Compression::rows}, 1);
  int heard_by_first = 0;
  int heard_by_second = 0;
  options_.ordering = Ordering::given;
  options_.permutation = random_permutation(a.n, 1);
  options_.on_progress = [&](double /*share*/) { ++heard_by_first; };
  Solver first(options_);
  Solver second({.permutation = {}, .on_progress = [&](double /*share*/) { ++heard_by_second; }});
  second.analyse(spring_chain(5, 1));
  EXPECT_TRUE(fails_with(ErrorKind::other, "other solver has no analysis",
                         [&] { second.share_analysis(first); }));
  EXPECT_EQ(second.permutation().size(), 5);

  both.analyse_with(first);
  second.share_analysis(first);
  second.share_analysis(second);
  second.factorize(both.values);
  EXPECT_EQ(heard_by_first, 0);
  EXPECT_GT(heard_by_second, 0);
  EXPECT_TRUE(is_factor_of(second.l(), a, options_.permutation));
  both.spoil(Triangle::upper, 0.125);
  EXPECT_TRUE(
      fails_with(ErrorKind::bad_input, "not symmetric", [&] { second.factorize(both.values); }));
}

TEST_P(AnyBackEnd, RefinesAndJudgesFromTheValuesOfEveryFormWithTheShift) {
  // Whole numbers keep b exact.
  const SymmetricMatrix sum = spring_chain(600, 1, {1, 30'000, 7});
  const SymmetricMatrix a = shifted(sum, -1024);
  DenseMatrix exact = random_vectors(a.n, 2);
  for (Scalar& value : exact.values) value = std::round(1000 * value);
  const DenseMatrix b = padded(multiply(sum, exact), 2);
  const Solver plain = factor(sum);
  const Condition expected = plain.condition(sum);
  const double unrefined =
      relative_difference(plain.solve(multiply(sum, exact)).values, exact.values);
  Solver solver(options_);
  for (const CallersMatrix& form : every_form(a, {0, a.n})) {
    form.analyse_with(solver);
    solver.factorize(form.values, 1024);
    const Condition condition = solver.estimate_condition(form.values);
    EXPECT_NEAR(condition.estimate / expected.estimate, 1, 1e-6);
    EXPECT_NEAR(condition.scaled / expected.scaled, 1, 1e-6);

    DenseMatrix x = padded({a.n, 2, std::vector<Scalar>(exact.values.size())}, 5);
    const int steps = solver.refine_solution(form.values, {b.values.data(), a.n, 2, b.rows},
                                             {x.values.data(), a.n, 2, x.rows}, 100);
    EXPECT_TRUE(steps > 1 && steps < 10) << steps;
    EXPECT_LT(relative_difference(x.values, padded(exact, 5).values), unrefined / 100);
  }
}

TEST_P(AnyBackEnd, RefinementRefusesWhatItCannotUseAndKeepsTheSolution) {
  const SymmetricMatrix a = matrices::generate("laplace2d:4");
  CallersMatrix upper(a, Stored::both, {.triangle = Triangle::upper});
  upper.spoil(Triangle::lower, NAN);
  std::vector<Scalar> b(a.n, 1);
  std::vector<Scalar> x(a.n, 2);
  Solver solver(options_);
  upper.analyse_with(solver);
  const auto refine = [&](std::span<const Scalar> values, Vectors in, int steps = 3) {
    return [=, &solver, &b] { solver.refine_solution(values, {b.data(), 16}, in, steps); };
  };
  const Vectors solution{x.data(), a.n};
  EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", refine(upper.values, solution)));
  solver.factorize(upper.values);
  const auto refuses = [](const char* words, const auto& call) {
    return fails_with(ErrorKind::bad_input, words, call);
  };
  EXPECT_TRUE(refuses("values were given", refine(a.values, solution)));
  EXPECT_TRUE(refuses("x is 15 x 1", refine(upper.values, {x.data(), 15})));
  EXPECT_TRUE(refuses("must not be b", refine(upper.values, {b.data(), a.n})));
  EXPECT_TRUE(refuses("most_steps", refine(upper.values, solution, -1)));
  std::vector<Scalar> spoiled = upper.values;
  spoiled.front() = INFINITY;
  EXPECT_TRUE(refuses("(0, 0) is NaN", refine(spoiled, solution)));
  spoiled.front() = 0;
  EXPECT_TRUE(refuses("diagonal of row 0 ", [&] { return solver.estimate_condition(spoiled); }));
  EXPECT_EQ(x, std::vector<Scalar>(a.n, 2));

  // The triangle that is passed over is not read here either.
  refine(upper.values, solution)();
  EXPECT_LE(backward_error(a, {a.n, 1, x}, {a.n, 1, b}), 1e-16);
}

}  // namespace
}  // namespace cholfact::test
