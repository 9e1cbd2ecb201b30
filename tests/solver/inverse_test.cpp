#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/callers_arrays.hpp"
#include "support/inverses.hpp"
#include "support/signed_problems.hpp"

// Entries of the inverse, and sparse right-hand sides, on every back end.
namespace cholfact::test {
namespace {

void expect_inverse(const Solver& solver, const SymmetricMatrix& a) {
  const DenseMatrix z = solver.solve(identity(a.n));
  std::vector<Scalar> diagonal(a.n, NAN);
  solver.inverse_diagonal(diagonal);
  EXPECT_LE(relative_difference(diagonal, diagonal_in(z)), 1e-12);
  std::vector<Scalar> entries(a.values.size(), NAN);
  solver.selected_inverse(entries);
  EXPECT_LE(relative_difference(entries, entries_in(z, a.column_start, a.rows)), 1e-12);
  const TriangularMatrix on_l = solver.inverse_on_l();
  const TriangularMatrix l = solver.l();
  EXPECT_EQ(on_l.rows, l.rows);
  EXPECT_LE(
      relative_difference(on_l.values, entries_in(z, l.column_start, l.rows, solver.permutation())),
      1e-12);
}

TEST_P(AnyBackEnd, InvertsEveryShape) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    for (const Ordering ordering : {Ordering::automatic, Ordering::natural}) {
      options_.ordering = ordering;
      expect_inverse(factor(a), a);
    }
  }
}

TEST_P(AnyBackEnd, InvertsWideFrontsAndCrowdsWithAndWithoutSigns) {
  for (const char* spec : {"solid:4,4,3", "cameras:200", "ratings:900"}) {
    SCOPED_TRACE(spec);
    const SymmetricMatrix a = matrices::generate(spec);
    options_.matrix_type = MatrixType::spd;
    expect_inverse(factor(a), a);
    options_.matrix_type = MatrixType::indefinite;
    const SymmetricMatrix mixed = with_signs(a, random_signs(a.n));
    expect_inverse(factor(mixed), mixed);
  }
}

TEST_P(AnyBackEnd, TheInverseTimesAHasTheTraceNOnAnyThreads) {
  const SymmetricMatrix a = matrices::generate("laplace3d:19");
  std::array<std::vector<Scalar>, 2> entries{a.values, a.values};
  const Solver solver = factor(a);
  solver.selected_inverse(entries[0]);
  EXPECT_NEAR(trace_of_product(a, entries[0]) / a.n, 1, 1e-13);
  EXPECT_TRUE(solves(solver, a));
  options_.threads = GetParam() == 0 ? 1 : options_.threads;
  factor(a).selected_inverse(entries[1]);
  EXPECT_EQ(entries[0], entries[1]);
}

TEST_P(AnyBackEnd, TheSelectedInverseComesInTheCallersOrder) {
  const SymmetricMatrix a = matrices::generate("laplace2d:9");
  const DenseMatrix z = factor(a).solve(identity(a.n));
  for (const CallersMatrix& form : every_form(a, {0, a.n})) {
    Solver solver(options_);
    form.analyse_with(solver);
    solver.factorize(form.values);
    std::vector<Scalar> entries(form.values.size(), NAN);
    solver.selected_inverse(entries);
    EXPECT_LE(relative_difference(entries, entries_in(z, form)), 1e-13);
  }
  Solver solver(options_);
  solver.analyse_triplets(2, std::array{0, 0, 1, 0}, std::array{1, 0, 1, 1});
  solver.factorize(std::array{0.5, 1.0, 2.0, 0.5});
  std::vector<Scalar> entries(4);
  solver.selected_inverse(entries);
  EXPECT_LE(relative_difference(entries, {-1, 2, 1, -1}), 1e-15);
  entries.pop_back();
  EXPECT_TRUE(
      fails_with(ErrorKind::bad_input, "exactly 4", [&] { solver.selected_inverse(entries); }));
}

TEST_P(AnyBackEnd, NullAndRegularizedPivotsGiveNoInverse) {
  const SymmetricMatrix a = laplacian_of(matrices::generate("laplace2d:9"));
  std::vector<Scalar> diagonal(a.n);
  options_.matrix_type = MatrixType::semidefinite;
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "no inverse",
                         [&] { factor(a).inverse_diagonal(diagonal); }));
  options_.matrix_type = MatrixType::indefinite;
  EXPECT_TRUE(fails_with(ErrorKind::inaccurate, "regularized",
                         [&] { factor(a).inverse_diagonal(diagonal); }));
}

TEST_P(AnyBackEnd, SparseSolvesMatchDenseOnes) {
  SymmetricMatrix pieces = matrices::generate("laplace3d:7");
  for (unsigned k = 0; k < 30; ++k)
    pieces = side_by_side(pieces, matrix_with(30, random_edges(30, 50, k)));
  options_.most_refinements = 0;
  options_.threads = 2;
  for (const SymmetricMatrix& definite : {matrices::generate("laplace2d:60"), pieces}) {
    for (const auto& [columns, rows, type] : {std::tuple(1, 1, MatrixType::spd),
                                              {150, 70, MatrixType::spd},
                                              {130, 2, MatrixType::indefinite},
                                              {0, 3, MatrixType::spd}}) {
      options_.matrix_type = type;
      const SymmetricMatrix a =
          type == MatrixType::spd ? definite : with_signs(definite, random_signs(definite.n));
      const Solver solver = factor(a);
      const SparseMatrix b = random_sparse(a.n, columns);
      const DenseMatrix x = solver.solve(as_dense(b));
      EXPECT_LE(relative_difference(as_dense(solver.solve_sparse(b)).values, x.values), 1e-13);
      std::vector<Index> wanted = random_permutation(a.n, 3);
      wanted.resize(rows);
      wanted.push_back(wanted.front());
      EXPECT_LE(relative_difference(solver.solve_at(b, wanted).values, rows_in(x, wanted).values),
                1e-13);
    }
  }
}

TEST_P(AnyBackEnd, BadSparseVectorsAreNamed) {
  const Solver solver = factor(matrices::generate("laplace2d:2"));
  const auto refuses = [&](const char* words, const SparseMatrix& b, Index wanted) {
    return fails_with(ErrorKind::bad_input, words,
                      [&] { static_cast<void>(solver.solve_at(b, std::array{wanted})); });
  };
  EXPECT_TRUE(refuses("3 rows", {3, 1, {0, 1}, {0}, {1}}, 0));
  EXPECT_TRUE(refuses("an offset for each", {4, 2, {0, 1}, {0}, {1}}, 0));
  EXPECT_TRUE(refuses("offsets", {4, 1, {0, 2}, {0}, {1}}, 0));
  EXPECT_TRUE(refuses("an entry outside", {4, 1, {0, 1}, {4}, {1}}, 0));
  EXPECT_TRUE(refuses("NaN", {4, 1, {0, 1}, {0}, {NAN}}, 0));
  EXPECT_TRUE(refuses("a wanted row", {4, 1, {0, 1}, {0}, {1}}, -1));
}

}  // namespace
}  // namespace cholfact::test
