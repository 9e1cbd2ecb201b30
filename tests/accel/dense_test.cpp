#include <future>

#include "accel/dense_fixture.hpp"
#include "support/text.hpp"
#include "support/thread_team.hpp"

// What the dense routines compute, on the stand-in and on the GPU.
namespace cholfact::test {
namespace {

TEST_F(DenseRoutines, PotrfFactorsTheLowerTriangleInAnyMemory) {
  for (const Count memory : {ample, scarce}) {
    open(memory);
    for (const Index n : {1, 7, 64, 65, 129, 200, 450}) {
      SCOPED_TRACE(text("order ", n, " in ", memory));
      Matrix a = Matrix::dominant(n);
      Matrix expected = a;
      dense::cholesky(expected.view());
      double logdet = 0;
      for (Index j = 0; j < n; ++j) logdet += 2 * std::log(expected.view()(j, j));

      accel_pivots pivots = blank_pivots();
      ASSERT_EQ(potrf(a, &pivots), ACCEL_OK) << accel_message();
      EXPECT_TRUE(agree(a, expected));
      EXPECT_EQ(pivots.failed_column, none);
      EXPECT_NEAR(pivots.logdet, logdet, 1e-13 * logdet);
    }
  }
}

TEST_F(DenseRoutines, FloatsAreFactoredInAnyMemory) {
  options_.dense_floats = 1;
  constexpr Index k = 131;
  constexpr Index n = 333;
  Matrix expected = Matrix::dominant(n);
  for (Scalar& value : expected.values) value = static_cast<float>(value * 0x1p20);
  const std::vector<float> given(expected.values.begin(), expected.values.end());
  dense::cholesky(expected.view());
  for (const Count memory : {ample, scarce}) {
    open(memory);
    std::vector<float> a = given;
    const auto part = [&](Range i, Range j) {
      return View{reinterpret_cast<Scalar*>(&a[Count{j.begin} * expected.stride + i.begin]),
                  i.size(), j.size(), expected.stride};
    };
    const View rest = part({k, n}, {k, n});
    ASSERT_EQ(potrf(part({0, k}, {0, k})), ACCEL_OK) << accel_message();
    ASSERT_EQ(trsm_syrk(part({0, k}, {0, k}), part({k, n}, {0, k}), rest), ACCEL_OK);
    ASSERT_EQ(potrf(rest), ACCEL_OK);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < expected.stride; ++i) {
        const Count at = Count{j} * expected.stride + i;
        ASSERT_NEAR(a[at], expected.values[at], i < j || i >= n ? 0 : 2e-6 * expected.values[0]);
      }
    }
  }
}

TEST_F(DenseRoutines, PotrfNamesTheFirstBadPivot) {
  for (const Count memory : {ample, scarce}) {
    open(memory);
    for (const Index column : {0, 63, 64, 199}) {
      for (const Scalar pivot : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
        Matrix a = Matrix::dominant(200);
        a.view()(column, column) = pivot;
        accel_pivots pivots = blank_pivots();
        ASSERT_EQ(potrf(a, &pivots), ACCEL_OK);
        EXPECT_EQ(pivots.failed_column, column) << pivot;
      }
    }
  }
}

TEST_F(DenseRoutines, FusedSolveAndUpdateInAnyMemory) {
  for (const Count memory : {ample, scarce}) {
    open(memory);
    for (const auto [m, k] : {std::array{1, 1}, {5, 70}, {193, 64}, {130, 131}, {333, 200}}) {
      for (const std::uint32_t mode : {0, int{ACCEL_OVERWRITE}}) {
        SCOPED_TRACE(text(m, " x ", k, " in ", memory, ", mode ", mode));
        Matrix l = Matrix::dominant(k);
        Matrix t(m, k, 2);
        Matrix u(m, m, 3);
        if (mode != 0) u.view()(m - 1, 0) = NAN;
        Matrix expected_t = t;
        Matrix expected_u = u;
        Matrix alone = t;
        dense::solve_right(l.view(), expected_t.view());
        plain_gemm(expected_t.view(), expected_t.view(), expected_u.view(), mode | ACCEL_LOWER);

        ASSERT_EQ(trsm_syrk(l, t, u, mode), ACCEL_OK) << accel_message();
        EXPECT_TRUE(agree(t, expected_t));
        EXPECT_TRUE(agree(u, expected_u));
        ASSERT_EQ(trsm(l, alone), ACCEL_OK);
        EXPECT_EQ(alone.values, t.values);
      }
    }
  }
}

TEST_F(DenseRoutines, FusingSendsThePanelOnce) {
  Matrix l = Matrix::dominant(64);
  Matrix t(192, 64);
  Matrix u(192, 192);
  ASSERT_EQ(trsm_syrk(l, t, u), ACCEL_OK);
  const Count fused = counters().bytes_to_device;
  ASSERT_EQ(trsm(l, t), ACCEL_OK);
  ASSERT_EQ(gemm(t, t, u, ACCEL_LOWER), ACCEL_OK);
  EXPECT_NEAR(counters().bytes_to_device - 2 * fused, 192 * 64 * 8, 1000);
}

TEST_F(DenseRoutines, GemmInEveryModeAndMemory) {
  for (const Count memory : {ample, scarce}) {
    open(memory);
    for (const auto [m, n, k] :
         {std::array{1, 1, 1}, {70, 3, 17}, {129, 129, 64}, {321, 130, 1}, {300, 257, 190}}) {
      for (std::uint32_t mode = 0; mode <= (ACCEL_LOWER | ACCEL_OVERWRITE); ++mode) {
        SCOPED_TRACE(text(m, " x ", n, " x ", k, " in ", memory, ", mode ", mode));
        Matrix a(m, k, 1);
        Matrix b(n, k, 2);
        Matrix c(m, n, 3);
        Matrix expected = c;
        // The second product has its factors in one matrix, at an odd row if there is one.
        for (const View right : {b.view(), a.view({m - n, m}, {0, k})}) {
          plain_gemm(a.view(), right, expected.view(), mode);
          ASSERT_EQ(gemm(a, right, c, mode), ACCEL_OK) << accel_message();
          EXPECT_TRUE(agree(c, expected));
        }
      }
    }
  }
}

TEST_F(DenseRoutines, SmallTermsAreNotLostOneByOne) {
  Matrix a(1, 64 * 40);
  Matrix c(1, 1);
  std::fill(a.values.begin(), a.values.end(), 0x1p-28);
  c.view()(0, 0) = 1.5;
  ASSERT_EQ(gemm(a, a, c), ACCEL_OK);
  EXPECT_EQ(c.view()(0, 0), 1.5 - 64 * 40 * 0x1p-56);
}

TEST_F(DenseRoutines, AColumnMayBeLongerThanThePinnedBuffers) {
  open(scarce);
  Matrix a(10'001, 1);
  Matrix b(2, 1);
  Matrix c(10'001, 2);
  Matrix expected = c;
  plain_gemm(a.view(), b.view(), expected.view(), ACCEL_LOWER);
  ASSERT_EQ(flag(c, ACCEL_OUTPUT | ACCEL_LOWER), ACCEL_OK);
  ASSERT_EQ(gemm(a, b, c, ACCEL_LOWER), ACCEL_OK);
  ASSERT_EQ(unflag(c), ACCEL_OK);
  EXPECT_TRUE(agree(c, expected));
}

TEST_F(DenseRoutines, TheBitsDependOnNeitherMemoryNorGraphsNorThreads) {
  const auto factored = [&](Count memory, int batch) {
    options_.graph_batch = batch;
    open(memory);
    Matrix a = Matrix::dominant(700);
    EXPECT_EQ(potrf(a), ACCEL_OK);
    EXPECT_LE(counters().device_bytes, memory);
    return a.values;
  };
  const std::vector<Scalar> expected = factored(ample, 0);
  EXPECT_EQ(factored(scarce, 3), expected);
  EXPECT_EQ(factored(3 << 20, 1), expected);

  ThreadTeam pool(3);
  options_.pool = &pool;
  options_.run_tasks = run_on_team;
  EXPECT_EQ(factored(ample, 5), expected);
}

TEST_F(DenseRoutines, SmallCallsAreDeclinedUntouchedUnlessTheirOutputIsFlagged) {
  options_.cutoff = 32;
  open(ample);
  Matrix a(200, 32);
  Matrix c(200, 200);
  const Matrix before = c;
  const View thin = a.view({0, 200}, {0, 31});
  const View low = a.view({0, 9}, {0, 32});
  EXPECT_EQ(gemm(thin, thin, c), ACCEL_DECLINED);
  EXPECT_EQ(gemm(low, low, c.view({0, 9}, {0, 9})), ACCEL_DECLINED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_TOO_SMALL);
  EXPECT_EQ(c.values, before.values);
  EXPECT_EQ(counters().device_bytes, 0);

  EXPECT_EQ(gemm(a, a, c), ACCEL_OK);
  ASSERT_EQ(flag(c, ACCEL_OUTPUT), ACCEL_OK);
  EXPECT_EQ(gemm(thin, thin, c), ACCEL_OK);
  EXPECT_EQ(unflag(c), ACCEL_OK);
}

TEST_F(DenseRoutines, TooLowALimitDeclines) {
  options_.memory_limit = 100'000;
  open(ample);
  Matrix a = Matrix::dominant(9);
  EXPECT_EQ(potrf(a), ACCEL_DECLINED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_DEVICE_MEMORY);
  EXPECT_EQ(a.values, Matrix::dominant(9).values);
}

TEST_F(DenseRoutines, EachThreadHasTheCauseOfItsLatestRefusal) {
  options_.memory_limit = 100'000;
  open(ample);
  ASSERT_EQ(accel_reserve(context_), ACCEL_DECLINED);
  std::async(std::launch::async, [&] {
    EXPECT_EQ(accel_trsm(context_, nullptr, nullptr), ACCEL_INVALID);
    EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_OTHER);
  }).get();
  EXPECT_EQ(counters().device_bytes, 0);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_DEVICE_MEMORY);
  EXPECT_EQ(accel_trsm(context_, nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_OTHER);
}

TEST_F(DenseRoutines, ManyThreadsAreServedOrToldThatItIsBusy) {
  constexpr int threads = 4;
  for (const int callers : {threads, 1}) {
    options_.callers = callers;
    open(ample);
    const auto work = [&](unsigned seed) {
      Matrix a(150, 70, seed);
      Matrix c(150, 150, seed);
      Matrix expected = c;
      // With one place, a thread's flagged calls wait for it and the others may be declined.
      const bool flags = callers == 1 && seed == 0;
      EXPECT_TRUE(!flags || flag(c, ACCEL_OUTPUT) == ACCEL_OK);
      for (int round = 0; round < 20; ++round) {
        const accel_status status = gemm(a, a, c);
        if (status == ACCEL_OK) plain_gemm(a.view(), a.view(), expected.view());
        EXPECT_TRUE(status == ACCEL_OK ||
                    (callers == 1 && !flags && accel_last_cause() == ACCEL_CAUSE_BUSY));
      }
      EXPECT_TRUE(!flags || unflag(c) == ACCEL_OK);
      EXPECT_TRUE(agree(c, expected));
    };
    std::vector<std::future<void>> running(threads);
    for (int t = 0; t < threads; ++t) running[t] = std::async(std::launch::async, work, t);
    for (auto& thread : running) thread.get();
    EXPECT_EQ(counters().callers, callers);
  }
}

TEST_F(DenseRoutines, BadArgumentsAreRefused) {
  Matrix a(8, 8);
  Matrix b(8, 5);
  Matrix c(8, 8);
  const Matrix before = c;
  EXPECT_EQ(accel_potrf(context_, nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(potrf(b), ACCEL_INVALID);
  EXPECT_EQ(potrf(View{nullptr, 8, 8, 8}), ACCEL_INVALID);
  EXPECT_EQ(potrf(View{c.values.data(), 8, 8, 7}), ACCEL_INVALID);
  EXPECT_EQ(potrf(View{c.values.data(), -1, -1, 7}), ACCEL_INVALID);
  EXPECT_EQ(trsm(a, b), ACCEL_INVALID);
  EXPECT_EQ(trsm_syrk(a, c, c), ACCEL_INVALID);
  EXPECT_EQ(gemm(a, b, c), ACCEL_INVALID);
  EXPECT_EQ(gemm(a, c, c), ACCEL_INVALID);
  EXPECT_EQ(gemm(a, a, c, ACCEL_DISCARD), ACCEL_INVALID);
  EXPECT_EQ(flag(b.view({0, 2}, {0, 5}), ACCEL_LOWER), ACCEL_INVALID);
  EXPECT_EQ(unflag(c), ACCEL_INVALID);
  EXPECT_EQ(c.values, before.values);
}

}  // namespace
}  // namespace cholfact::test
