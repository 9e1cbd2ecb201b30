#include <thread>

#include "cholfact/cholfact.h"
#include "generators.hpp"
#include "support/c_handles.hpp"
#include "support/callers_arrays.hpp"

namespace cholfact::test {
namespace {

class CApi : public testing::Test {
 protected:
  [[nodiscard]] CSolver create() const {
    cholfact_solver* solver = nullptr;
    EXPECT_EQ(cholfact_create(&options_, &solver), CHOLFACT_OK) << cholfact_message();
    return CSolver(solver);
  }

  [[nodiscard]] CSolver factor(const CallersMatrix& a, double shift = 0) const {
    CSolver solver = create();
    EXPECT_EQ(analyse64(solver, a), CHOLFACT_OK) << cholfact_message();
    EXPECT_EQ(cholfact_factorize(solver.get(), a.values.data(), shift, CHOLFACT_HOST), CHOLFACT_OK);
    return solver;
  }

  const SymmetricMatrix a_ = matrices::generate("solid:2,2,2");
  const CallersMatrix from_one_{a_, Stored::upper, {Compression::rows, {}, 1}};
  cholfact_options options_ = cleared<cholfact_options>();
};

TEST_F(CApi, EveryFormatInEitherWidthGivesTheKnownLogdet) {
  for (const CallersMatrix& form : every_form(a_, {0, a_.n})) {
    const CSolver solver = factor(form);
    double wide = 0;
    double narrow = 0;
    EXPECT_EQ(cholfact_logdet(solver.get(), &wide), CHOLFACT_OK);
    const std::vector<int32_t> starts(form.starts.begin(), form.starts.end());
    cholfact_analyse32(solver.get(), a_.n, starts.data(), form.indices.data(),
                       bits_of(form.format));
    cholfact_factorize(solver.get(), form.values.data(), 0, CHOLFACT_HOST);
    EXPECT_EQ(cholfact_logdet(solver.get(), &narrow), CHOLFACT_OK);
    EXPECT_NEAR(wide, -62.3079801668, 1e-9);
    EXPECT_EQ(narrow, wide);
  }
}

TEST_F(CApi, ResultsAreThoseOfCppInThePatternsBase) {
  Permutation order = random_permutation(a_.n, 1);
  Solver expected({.threads = 2, .ordering = Ordering::given, .permutation = order});
  expected.analyse(a_);
  expected.factorize(a_.values, 3);
  for (Index& row : order) ++row;
  options_.threads = 2;
  options_.ordering = CHOLFACT_ORDER_GIVEN;
  options_.permutation = order.data();
  options_.permutation_size = a_.n;
  const CSolver solver = factor(from_one_, 3);

  auto statistics = cleared<cholfact_statistics>();
  ASSERT_EQ(cholfact_get_statistics(solver.get(), &statistics), CHOLFACT_OK);
  EXPECT_EQ(statistics.nnz_l, expected.statistics().nnz_l);
  EXPECT_EQ(statistics.flops, expected.statistics().flops);
  EXPECT_EQ(statistics.ordering, CHOLFACT_ORDER_GIVEN);
  EXPECT_EQ(statistics.threads, 2);
  EXPECT_STREQ(statistics.gpu_reason, "libaccel is not linked");

  Permutation exported(a_.n);
  EXPECT_EQ(cholfact_export_p(solver.get(), exported.data()), CHOLFACT_OK);
  EXPECT_EQ(exported, order);
  TriangularMatrix l = expected.l();
  TriangularMatrix copy = l;
  for (Count& start : l.column_start) ++start;
  for (Index& row : l.rows) ++row;
  std::ranges::fill(copy.values, NAN);
  cholfact_export_l(solver.get(), copy.column_start.data(), copy.rows.data(), copy.values.data());
  EXPECT_EQ(std::tie(copy.column_start, copy.rows, copy.values),
            std::tie(l.column_start, l.rows, l.values));

  const DenseMatrix b = random_vectors(a_.n, 3);
  for (const auto& [number, system] : {std::pair(CHOLFACT_A, System::a),
                                       {CHOLFACT_L, System::l},
                                       {CHOLFACT_LT, System::l_transposed},
                                       {CHOLFACT_P, System::p},
                                       {CHOLFACT_PT, System::p_transposed}}) {
    DenseMatrix x = padded(b, 2);
    EXPECT_EQ(cholfact_solve(solver.get(), number, 3, b.values.data(), b.rows, x.values.data(),
                             x.rows, CHOLFACT_HOST),
              CHOLFACT_OK);
    EXPECT_EQ(x.values, padded(solved(expected, system, b), 2).values);
  }
}

TEST_F(CApi, ABadPivotHasItsRowAndEachThreadItsOwnFailure) {
  SymmetricMatrix bad = a_;
  diagonal_of(bad, 17) = -1;
  const CSolver solver = factor(from_one_);
  EXPECT_TRUE(fails_as(CHOLFACT_NOT_POSITIVE_DEFINITE, "row 18 ",
                       cholfact_factorize(solver.get(), bad.values.data(), 0, CHOLFACT_HOST)));
  std::thread([&] {
    double logdet = 0;
    EXPECT_TRUE(fails_as(CHOLFACT_FAILED, "no factor", cholfact_logdet(solver.get(), &logdet)));
    EXPECT_EQ(cholfact_failed_row(), -1);
  }).join();
  EXPECT_EQ(cholfact_failed_row(), 18);
}

TEST_F(CApi, TheCallbackCancelsAndWhatItThrowsStaysInside) {
  int answer = 0;
  options_.listener = &answer;
  options_.on_progress = [](void* listener, double share) {
    const int given = *static_cast<int*>(listener);
    if (given < 0) throw 0;
    return share > 0 ? given : 0;
  };
  const CSolver solver = factor(from_one_);
  const auto refactor = [&] {
    return cholfact_factorize(solver.get(), from_one_.values.data(), 0, CHOLFACT_HOST);
  };
  answer = 1;
  EXPECT_TRUE(fails_as(CHOLFACT_CANCELLED, "cancelled", refactor()));
  answer = -1;
  EXPECT_TRUE(fails_as(CHOLFACT_FAILED, "unknown type", refactor()));
  answer = 0;
  EXPECT_EQ(refactor(), CHOLFACT_OK);
}

TEST_F(CApi, BadArgumentsAreRefused) {
  const CSolver owner = factor(from_one_);
  cholfact_solver* const solver = owner.get();
  const auto refused = [](const char* words, cholfact_status status) {
    EXPECT_TRUE(fails_as(CHOLFACT_BAD_INPUT, words, status));
  };
  std::vector<double> room(a_.n);
  double* const x = room.data();
  const std::array<int32_t, 2> starts{0, 1};
  refused("solver is null", cholfact_logdet(nullptr, x));
  refused("is null", cholfact_logdet(solver, nullptr));
  refused("n is negative", cholfact_analyse32(solver, -1, starts.data(), starts.data(), 0));
  refused("null", cholfact_analyse32(solver, 1, nullptr, starts.data(), 0));
  refused("null", cholfact_analyse32(solver, 1, starts.data(), nullptr, 0));
  refused("unknown bit", cholfact_analyse32(solver, 1, starts.data(), starts.data(), 16));
  refused("two triangles",
          cholfact_analyse32(solver, 0, nullptr, nullptr, CHOLFACT_LOWER | CHOLFACT_UPPER));
  refused("must rise from 1",
          cholfact_analyse32(solver, 1, starts.data(), starts.data(), CHOLFACT_BASE_1));
  EXPECT_TRUE(
      fails_as(CHOLFACT_NO_RESOURCE, "limit",
               cholfact_analyse64(solver, Count{1} << 32, from_one_.starts.data(), nullptr, 0)));
  refused("system is unknown", cholfact_solve(solver, 5, 1, x, a_.n, x, a_.n, CHOLFACT_HOST));
  refused("memory is unknown", cholfact_solve(solver, CHOLFACT_A, 1, x, a_.n, x, a_.n, 2));
  refused("between 0 and", cholfact_solve(solver, CHOLFACT_A, -1, x, a_.n, x, a_.n, CHOLFACT_HOST));
  refused("between 0 and",
          cholfact_solve(solver, CHOLFACT_A, 1, x, Count{1} << 32, x, a_.n, CHOLFACT_HOST));
  refused("leading dimension of b",
          cholfact_solve(solver, CHOLFACT_A, 1, x, 1, x, a_.n, CHOLFACT_HOST));
  refused("for L is null", cholfact_export_l(solver, nullptr, nullptr, x));
  refused("for P is null", cholfact_export_p(solver, nullptr));
  cholfact_statistics unsized{};
  refused("lack their size", cholfact_get_statistics(solver, &unsized));
  EXPECT_EQ(cholfact_logdet(solver, x), CHOLFACT_OK);
  refused("values are null", cholfact_factorize(solver, nullptr, 0, CHOLFACT_HOST));
  cholfact_destroy(nullptr);
}

TEST_F(CApi, OptionsAreCheckedAndMayComeFromALaterHeader) {
  const auto refused = [](const char* words, const cholfact_options* options) {
    cholfact_solver* solver = nullptr;
    EXPECT_TRUE(fails_as(CHOLFACT_BAD_INPUT, words, cholfact_create(options, &solver)));
    EXPECT_EQ(solver, nullptr);
  };
  struct Longer {
    cholfact_options known;
    int64_t later;
  } longer{options_, 1};
  longer.known.size = sizeof longer;
  refused("this version of the library lacks", &longer.known);
  longer.later = 0;
  cholfact_solver* solver = nullptr;
  EXPECT_EQ(cholfact_create(&longer.known, &solver), CHOLFACT_OK);
  cholfact_destroy(solver);

  options_.accel = 3;
  refused("accel must be", &options_);
  options_.permutation_size = 1;
  refused("permutation is null", &options_);
  options_.size = 0;
  refused("lack their size", &options_);
  EXPECT_TRUE(fails_as(CHOLFACT_BAD_INPUT, "is null", cholfact_create(nullptr, nullptr)));
}

}  // namespace
}  // namespace cholfact::test
