#include "analysis/input/fingerprint.hpp"
#include "generators.hpp"
#include "support/callers_arrays.hpp"
#include "support/cpu_factors.hpp"
#include "support/expectations.hpp"

// What the solver makes of a caller's compressed arrays.
namespace cholfact::test {
namespace {

using Ints = std::vector<int>;

TEST(Fingerprint, NoticesAnyIndexThatChangesAndAnyTwoThatSwap) {
  for (Index length = 1; length <= 11; ++length) {
    const std::vector<Count> starts{0, length};
    const Permutation line = identity_permutation(length);
    const Fingerprint fingerprint(starts, line, 1);
    const auto refuses = [&](const Permutation& other) {
      return fails_with(ErrorKind::bad_input, "differs",
                        [&] { fingerprint.check(starts, other, "column"); });
    };
    EXPECT_NO_THROW(fingerprint.check(starts, line, "column"));
    for (Index p = 0; p < length; ++p) {
      Permutation other = line;
      ++other[p];
      EXPECT_TRUE(refuses(other));
      for (Index q = 0; q < p; ++q) {
        other = line;
        std::swap(other[p], other[q]);
        EXPECT_TRUE(refuses(other));
      }
    }
  }
}

TEST(CallersArrays, AnyIntegerOf32Or64BitsServes) {
  const std::vector<std::size_t> starts{0, 2, 3};
  const long long wide[] = {0, 1, 1};
  const std::array<unsigned, 3> narrow{1, 0, 1};
  Solver solver;
  solver.analyse(starts, wide);
  solver.factorize(std::array{4.0, 2.0, 10.0});
  EXPECT_EQ(solver.l().values, (std::vector{2.0, 1.0, 3.0}));
  solver.analyse({starts.data(), 3}, narrow);
  solver.factorize(std::array{2.0, 4.0, 10.0});
  EXPECT_NEAR(solver.logdet(), std::log(36), 1e-14);
  solver.analyse({}, {});
  solver.factorize({});
  EXPECT_EQ(solver.l().column_start, std::vector<Count>{0});
}

TEST(CallersArrays, ABadPatternIsNamedAndLeavesTheFactorInPlace) {
  const SymmetricMatrix a = matrices::generate("laplace2d:5");
  Solver solver = factored(a, {});
  const auto refuses = [&](const char* words, Indices starts, Indices indices, Format format = {}) {
    EXPECT_TRUE(
        fails_with(ErrorKind::bad_input, words, [&] { solver.analyse(starts, indices, format); }));
    EXPECT_TRUE(solves(solver, a));
  };
  const Format by_rows{.compression = Compression::rows};
  refuses("columns' offsets must rise from 0", Ints{1, 2, 3}, Ints{1, 2});
  refuses("rows' offsets must rise from 1", Ints{0, 1, 2}, Ints{0, 1}, {Compression::rows, {}, 1});
  refuses("must rise", Ints{0, 3, 2}, Ints{0, 1});
  refuses("the base must be", Ints{2, 3}, Ints{2}, {.base = 2});
  refuses("is null", Ints{0, 1}, {static_cast<const int*>(nullptr), 1});
  refuses("(2, 0) is outside", Ints{0, 1, 2}, Ints{2, 1});
  refuses("(0, 2) is outside", Ints{0, 1, 2}, Ints{2, 1}, by_rows);
  refuses("(0, 1) is outside", Ints{1, 2}, Ints{0}, {.base = 1});
  refuses("(4294967296, 0) is outside", Ints{0, 1}, std::vector{Count{1} << 32});
  refuses("is outside", Ints{1, 2}, std::vector{std::numeric_limits<Count>::min()}, {.base = 1});
  refuses("(1, 0) is repeated", Ints{0, 3, 4}, Ints{1, 0, 1, 1});
  refuses("(1, 0) is repeated", Ints{0, 1, 4}, Ints{0, 0, 1, 0}, by_rows);
  refuses("stores only the other", Ints{0, 2, 3}, Ints{0, 1, 1}, {.triangle = Triangle::upper});
  refuses("stores only the other", Ints{0, 1, 3}, Ints{0, 0, 1}, {.triangle = Triangle::lower});
}

TEST(CallersArrays, TwoTrianglesMustAgreeWithinRounding) {
  // [4 1 .; 1 9 2; e 2 16], by rows.
  Solver solver;
  solver.analyse(Ints{0, 2, 5, 8}, Ints{0, 1, 0, 1, 2, 0, 1, 2}, {Compression::rows});
  const auto with = [&](Scalar below, Scalar lone) {
    solver.factorize(std::array<Scalar, 8>{4, 1, below, 9, 2, lone, 2, 16});
  };
  with(1 + 5e-10, 7e-10);
  EXPECT_NEAR(solver.logdet(), std::log(544), 1e-14);
  const auto refuses = [&](const char* words, Scalar below, Scalar lone) {
    return fails_with(ErrorKind::bad_input, words, [&] { with(below, lone); });
  };
  EXPECT_TRUE(refuses("(0, 1) is 1 but (1, 0) is 1.0000000007", 1 + 7e-10, 0));
  EXPECT_TRUE(refuses("(0, 2) is 0 but (2, 0) is 0.5", 1, 0.5));
  EXPECT_TRUE(refuses("(1, 0) is nan", NAN, 0));
}

TEST(CallersArrays, ThreadsReadALargeMatrixAsOneDoes) {
  const SymmetricMatrix a = matrices::generate("solid:6,6,6");
  Options options;
  options.threads = 3;
  const double logdet = factored(a, options).logdet();
  CallersMatrix both(a, Stored::both, {Compression::rows, {}, 1}, 1);
  Solver solver(options);
  both.analyse_with(solver);
  solver.factorize(both.values);
  EXPECT_EQ(solver.logdet(), logdet);
  for (Count p = both.starts[a.n - 1]; p < both.starts[a.n]; ++p) both.values[p - 1] += 1;
  EXPECT_TRUE(
      fails_with(ErrorKind::bad_input, "not symmetric", [&] { solver.factorize(both.values); }));
}

TEST(CallersArrays, AValueThatIsNotReadIsNotBlamed) {
  Solver solver;
  solver.analyse(Ints{0, 2, 4}, Ints{0, 1, 0, 1}, {.triangle = Triangle::lower});
  EXPECT_TRUE(fails_with(ErrorKind::not_positive_definite, "pivot", [&] {
    solver.factorize(std::array<Scalar, 4>{1, 2, NAN, 1});
  }));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "(1, 1) is NaN", [&] {
    solver.factorize(std::array<Scalar, 4>{1, 0, NAN, NAN});
  }));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "column 1 differs", [&] {
    solver.refactorize({2, {0, 2, 3}, {0, 1, 1}, {1, 0, 1}});
  }));
}

TEST(CallersArrays, BadVectorsAndShiftsAreRefused) {
  const SymmetricMatrix a = matrices::generate("laplace2d:3");
  Solver solver = factored(a, {});
  std::vector<Scalar> b(40, 1);
  const auto refuses = [&](const char* words, System system, Vectors from, Vectors to) {
    return fails_with(ErrorKind::bad_input, words, [&] { solver.solve(system, from, to); });
  };
  const Vectors one{b.data(), 9};
  EXPECT_TRUE(refuses("columns of 9 rows", System::a, {b.data(), 8}, one));
  EXPECT_TRUE(refuses("x is 9 x 2", System::a, one, {b.data(), 9, 2}));
  EXPECT_TRUE(refuses("dimension of x is 8", System::l, one, {b.data(), 9, 1, 8}));
  EXPECT_TRUE(refuses("dimensions differ", System::a, {b.data(), 9, 2}, {b.data(), 9, 2, 10}));
  EXPECT_TRUE(refuses("b is null", System::a, {nullptr, 9}, one));
  EXPECT_TRUE(fails_with(ErrorKind::resource, "libaccel is not linked", [&] {
    solver.solve(System::a, {b.data(), 9, 1, 9, Memory::gpu}, one);
  }));
  b[4] = NAN;
  EXPECT_TRUE(refuses("at row 5", System::l_transposed, one, one));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "shift", [&] { solver.factorize(a.values, NAN); }));
}

TEST(CallersArrays, CancellingSavesTheRestOfTheWork) {
  const SymmetricMatrix a = matrices::generate("laplace3d:16");
  Options options;
  options.threads = 1;
  options.on_progress = [](double share) {
    if (share > 0.1) throw Error(ErrorKind::cancelled, "enough");
  };
  const AssemblyTree tree = tree_of(a);
  Meter meter(total_flops(tree.fronts), options.on_progress);
  const CpuPlan plan(tree, 3);
  CpuFactor numeric(tree, plan);
  const Supernode& root = tree.fronts.back();
  const auto last_pivot = [&] {
    return numeric.panels().entry(tree.front_count() - 1, root.width - 1, root.width - 1);
  };
  factor_unheard(numeric, {a.values, 1e6});
  EXPECT_TRUE(
      fails_with(ErrorKind::cancelled, "enough", [&] { numeric.factor({a.values}, meter); }));
  EXPECT_TRUE(meter.has_stopped());
  // Update matrices may have borrowed its place, but nothing has factored it.
  const Scalar left = last_pivot();
  factor_unheard(numeric, {a.values});
  EXPECT_NE(left, last_pivot());
}

}  // namespace
}  // namespace cholfact::test
