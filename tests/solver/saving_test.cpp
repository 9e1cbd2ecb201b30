#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/callers_arrays.hpp"
#include "support/scratch.hpp"
#include "support/signed_problems.hpp"

// Factor files, between every back end and the CPU.
namespace cholfact::test {
namespace {

const Options on_one_thread{.threads = 1, .accel = Accel::off};

/// Returns a solver with these options that has loaded what the first has saved.
Solver passed_on(const Solver& saver, const Options& options) {
  const Scratch scratch;
  saver.save(scratch.path("factor"));
  Solver loader(options);
  loader.load(scratch.path("factor"));
  return loader;
}

void expect_same_factor(const Solver& loaded, const Solver& saved) {
  EXPECT_EQ(loaded.permutation(), saved.permutation());
  EXPECT_EQ(loaded.l().values, saved.l().values);
  EXPECT_EQ(loaded.pivots(), saved.pivots());
  EXPECT_EQ(loaded.logdet(), saved.logdet());
  const auto figures = [](const Statistics& s) {
    return std::tuple(s.nnz_l, s.flops, s.ordering, s.matrix_type, s.smallest_pivot.row,
                      s.smallest_pivot.ratio, s.inertia.negative, s.inertia.zero,
                      s.inertia.regularized);
  };
  EXPECT_EQ(figures(loaded.statistics()), figures(saved.statistics()));
}

TEST_P(AnyBackEnd, EveryShapePassesThroughAFileBothWays) {
  std::vector<Problem> problems = small_problems();
  problems.push_back({"several pieces", matrices::generate("solid:6,5,5")});
  problems.push_back({"a crowd", matrices::generate("cameras:200")});
  for (const auto& [name, a] : problems) {
    SCOPED_TRACE(name);
    Options options = options_;
    options.ordering = a.n % 2 == 1 && a.n < 500 ? Ordering::natural : Ordering::automatic;
    const Solver first = factored(a, options);
    const Solver second = passed_on(first, on_one_thread);
    Solver third = passed_on(second, options_);
    expect_same_factor(third, first);
    EXPECT_TRUE(solves(second, a, 9));
    EXPECT_TRUE(solves(third, a, 1));
    EXPECT_TRUE(solves(third, a, 9));
    third.factorize(a.values, 2);
    EXPECT_TRUE(solves(third, shifted(a, 2)));
  }
}

TEST_P(AnyBackEnd, ALoadedFactorKeepsItsSignsItsShiftsAndItsNullSpace) {
  Options options = options_;
  options.matrix_type = MatrixType::indefinite;
  for (const auto& [name, a, constraints] : saddle_points()) {
    SCOPED_TRACE(name);
    const Solver first = factored(a, options);
    const Solver third = passed_on(passed_on(first, on_one_thread), options_);
    expect_same_factor(third, first);
    EXPECT_TRUE(solves(third, a));
  }
  const auto signs = random_signs(512);
  SymmetricMatrix mixed = with_signs(matrices::generate("laplace3d:8"), signs);
  Solver signed_one(options);
  signed_one.analyse(mixed);
  signed_one.set_signs(signs);
  Solver analysed = passed_on(signed_one, options_);
  EXPECT_FALSE(analysed.statistics().has_factor);
  analysed.factorize_shifted(mixed.values, {1, -2});
  for (Index i = 0; i < mixed.n; ++i) diagonal_of(mixed, i) += signs[i] > 0 ? 1 : -2;
  EXPECT_TRUE(solves(passed_on(analysed, options_), mixed));

  options.matrix_type = MatrixType::semidefinite;
  const SymmetricMatrix floating = free_solid(2, 2, 2);
  const Solver singular = factored(floating, options);
  const Solver loaded = passed_on(singular, options_);
  expect_same_factor(loaded, singular);
  EXPECT_LE(relative_difference(loaded.null_space().values, singular.null_space().values), 1e-10);
  const DenseMatrix b = multiply(floating, random_vectors(floating.n, 1));
  EXPECT_LE(backward_error(floating, loaded.solve(b), b), 1e-12);
}

TEST_P(AnyBackEnd, AFileIsCheckedAgainstTheCallersArraysInAnyForm) {
  const SymmetricMatrix a = matrices::generate("laplace2d:12");
  const Scratch scratch;
  const std::string path = scratch.path("factor");
  for (const MatrixType type : {MatrixType::spd, MatrixType::indefinite}) {
    Solver saver({.accel = Accel::off, .matrix_type = type});
    saver.analyse(a);
    saver.factorize(a.values, 0.25);
    saver.save(path);
    Solver solver(options_);
    for (const CallersMatrix& form : every_form(a, {0, a.n})) {
      EXPECT_EQ(solver.load(path, form.starts, form.indices, form.format, form.values).pattern.rows,
                a.rows);
      EXPECT_TRUE(solves(solver, shifted(a, 0.25)));
      solver.factorize(form.values);
      EXPECT_TRUE(solves(solver, a));
    }
    const auto refuses = [&](const char* words, const SymmetricMatrix& other) {
      return fails_with(ErrorKind::bad_input, words, [&] { solver.load(path, other); });
    };
    EXPECT_TRUE(refuses("144 rows, and this has 9", matrices::generate("laplace2d:3")));
    EXPECT_TRUE(refuses("patterns differ in column 1", matrix_with(a.n, chain_edges(a.n))));
    EXPECT_TRUE(solves(solver, a));
    SymmetricMatrix changed = a;
    changed.values[100] *= 1 + 1e-9;
    EXPECT_TRUE(refuses("other values", changed));
    EXPECT_TRUE(refuses("other values", scaled_by(a, -1)));
    EXPECT_TRUE(fails_with(ErrorKind::other, "no analysis", [&] { solver.factorize(a.values); }));
  }
}

}  // namespace
}  // namespace cholfact::test
