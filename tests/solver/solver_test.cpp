#include <cmath>
#include <future>
#include <limits>

#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/expectations.hpp"
#include "support/reference.hpp"
#include "support/text.hpp"

// What the solver promises on every back end: the CPU, the stand-in and the GPU.
namespace cholfact::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Ways, AnyBackEnd, testing::Range(0, back_end() == Accel::on ? 4 : 1));

TEST_P(AnyBackEnd, SolvesEveryShapeUnderEveryOrdering) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    const double logdet = reference_logdet(a);
    for (const Ordering ordering :
         {Ordering::nd, Ordering::amd, Ordering::metis, Ordering::natural}) {
      options_.ordering = ordering;
      const Solver solver = factor(a);
      EXPECT_NEAR(solver.logdet(), logdet, 1e-11 * std::max(1.0, std::abs(logdet)));
      EXPECT_TRUE(solves(solver, a));
    }
  }
}

TEST_P(AnyBackEnd, SolvesSeededRandomMatrices) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const auto n = static_cast<Index>(2 + Random(seed)() % 900);
    const SymmetricMatrix a = matrix_with(n, random_edges(n, Count{n} * (seed % 6), seed), seed);
    EXPECT_TRUE(solves(factor(a), a, 2)) << "seed " << seed;
  }
}

TEST_P(AnyBackEnd, SolvesEveryKindOfNetwork) {
  for (const char* spec : {"cameras:700", "ratings:2500", "groups:2500", "shortcuts:2500",
                           "cables:3000", "roads:3000", "horizon:40", "tangle:3000"}) {
    const SymmetricMatrix a = matrices::generate(spec);
    const Solver solver = factor(a);
    for (const Index columns : {1, 3}) EXPECT_TRUE(solves(solver, a, columns)) << spec;
  }
}

TEST_P(AnyBackEnd, TakesAnyBlockSize) {
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  for (const int block_size : {1, 63, 1000, std::numeric_limits<int>::max()}) {
    options_.block_size = block_size;
    EXPECT_TRUE(solves(factor(a), a)) << block_size;
  }
}

TEST_P(AnyBackEnd, SolvesALongChain) {
  const SymmetricMatrix a = matrix_with(20'000, chain_edges(20'000));
  options_.ordering = Ordering::natural;
  EXPECT_TRUE(solves(factor(a), a));
}

TEST_P(AnyBackEnd, SolvesAnyNumberOfRightHandSides) {
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  const Solver solver = factor(a);
  for (const Index columns : {0, 1, 2, 8, 9, 70, 1, 2}) EXPECT_TRUE(solves(solver, a, columns));

  const DenseMatrix b = random_vectors(a.n, 3);
  std::vector<Scalar> x(b.values.size());
  solver.solve(b.values, x);
  EXPECT_EQ(x, solver.solve(b).values);
}

TEST_P(AnyBackEnd, RefactorsWithNewValues) {
  const Edges edges = random_edges(700, 2500, 1);
  options_.graph_batch = 3;
  Solver solver = factor(matrix_with(700, edges));
  for (unsigned seed = 2; seed < 6; ++seed) {
    const SymmetricMatrix a = matrix_with(700, edges, seed);
    solver.factorize(a.values);
    EXPECT_TRUE(solves(solver, a));
  }
}

TEST_P(AnyBackEnd, AnalysesANewPattern) {
  Solver solver = factor(matrices::generate("laplace2d:9"));
  const SymmetricMatrix a = matrices::generate("solid:2,2,2");
  solver.analyse(a);
  solver.factorize(a.values);
  EXPECT_TRUE(solves(solver, a));
}

TEST_P(AnyBackEnd, RepeatsItsBitsWhateverTheGraphsAndThreads) {
  const SymmetricMatrix a = matrices::generate("laplace3d:14");
  const DenseMatrix b = random_vectors(a.n, 2);
  const Solver first = factor(a);
  const DenseMatrix x = first.solve(b);
  options_.graph_batch = 4;
  options_.threads = 1;
  Solver second = factor(a);
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(second.logdet(), first.logdet());
    EXPECT_EQ(second.solve(b).values, x.values);
    second.factorize(a.values);
  }
}

TEST_P(AnyBackEnd, NamesTheBadPivotAndThenFactorsGoodValues) {
  const SymmetricMatrix good = matrices::generate("laplace3d:12");
  Solver solver = factor(good);
  for (Index row = 0; row < good.n; row += 97) {
    SymmetricMatrix bad = good;
    diagonal_of(bad, row) = row % 2 == 0 ? 0 : -1;
    EXPECT_EQ(failing_row(solver, bad), row);
    EXPECT_THROW(static_cast<void>(solver.logdet()), Error);
  }
  solver.factorize(good.values);
  EXPECT_TRUE(solves(solver, good));
}

TEST_P(AnyBackEnd, RefusesIndefiniteAndMissingDiagonals) {
  options_.ordering = Ordering::natural;
  for (const SymmetricMatrix& a : {SymmetricMatrix{2, {0, 2, 3}, {0, 1, 1}, {1, 2, 1}},
                                   SymmetricMatrix{2, {0, 2, 3}, {0, 1, 1}, {1, 1, 1}},
                                   SymmetricMatrix{2, {0, 2, 3}, {0, 1, 1}, {1e-300, 1e300, 1}},
                                   SymmetricMatrix{3, {0, 1, 1, 2}, {0, 2}, {1, 1}}}) {
    Solver solver(options_);
    solver.analyse(a);
    EXPECT_EQ(failing_row(solver, a), 1);
  }
}

TEST_P(AnyBackEnd, NamesAValueThatIsNotFinite) {
  const SymmetricMatrix good = matrices::generate("solid:3,3,3");
  Solver solver = factor(good);
  for (Index column = 0; column < good.n; column += 131) {
    for (const Count entry : {good.column_start[column], good.column_start[column + 1] - 1}) {
      for (const Scalar poison : {NAN, INFINITY, -INFINITY}) {
        std::vector<Scalar> values = good.values;
        values[entry] = poison;
        const std::string place = text("(", good.rows[entry] + 1, ", ", column + 1, ")");
        EXPECT_TRUE(fails_with(ErrorKind::bad_input, place, [&] { solver.factorize(values); }));
      }
    }
  }
}

TEST_P(AnyBackEnd, BadScalingSolvesButOverflowIsAnError) {
  const Solver solver = factor({2, {0, 1, 2}, {0, 1}, {1e99, 1e-99}});
  EXPECT_NEAR(solver.logdet(), 0, 1e-12);
  EXPECT_LE(relative_difference(solver.solve({2, 1, {1e99, 1e-99}}).values, {1, 1}), 1e-15);
  EXPECT_TRUE(fails_with(ErrorKind::other, "overflows", [&] {
    return solver.solve({2, 1, {1, 1e300}});
  }));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "row 1 of column 2", [&] {
    return solver.solve({2, 2, {1, 1, NAN, 1}});
  }));
}

TEST_P(AnyBackEnd, RightHandSidesThatAreNotFiniteAreNamedAndKept) {
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  const Solver solver = factor(a);
  for (const Index columns : {1, 40}) {
    const std::vector<Scalar> good = random_vectors(a.n, columns).values;
    for (const Scalar poison : {NAN, INFINITY, -INFINITY}) {
      std::vector<Scalar> x = good;
      x.back() = poison;
      EXPECT_TRUE(fails_with(ErrorKind::bad_input, text("row ", a.n, " of column ", columns),
                             [&] { solver.solve(x, x); }));
      x.back() = good.back();
      EXPECT_EQ(x, good);
    }
  }
  EXPECT_TRUE(solves(solver, a));
}

TEST_P(AnyBackEnd, OverflowInOneColumnOfManyIsNamedAndThenForgotten) {
  const SymmetricMatrix a = matrices::generate("laplace3d:12");
  const Solver solver = factor(a);
  for (const Index column : {0, 39}) {
    DenseMatrix b = random_vectors(a.n, 40);
    std::fill_n(b.values.begin() + Count{column} * a.n, a.n, 1e308);
    EXPECT_TRUE(fails_with(ErrorKind::other, text("of column ", column + 1),
                           [&] { return solver.solve(b); }));
    EXPECT_TRUE(solves(solver, a));
  }
}

TEST_P(AnyBackEnd, ThreadsShareAFactorAndRunSolversOfTheirOwn) {
  const SymmetricMatrix a = matrices::generate("laplace3d:11");
  options_.graph_batch = 2;
  const Solver shared = factor(a);
  const auto work = [&] {
    Solver own = factor(a);
    for (int round = 0; round < 5; ++round) {
      own.factorize(a.values);
      EXPECT_TRUE(solves(own, a));
      EXPECT_TRUE(solves(shared, a, 2));
    }
  };
  auto other = std::async(std::launch::async, work);
  work();
  other.get();
}

}  // namespace
}  // namespace cholfact::test
