#include "generators.hpp"
#include "seam/stand_in.hpp"
#include "support/expectations.hpp"

namespace cholfact::test {
namespace {

class Seam : public testing::Test {
 protected:
  Seam() {
    options_.accel = Accel::on;
    device_.calls = 0;
  }

  void TearDown() override {
    EXPECT_EQ(device_.open_handles, 0);
    device_.device_count = 1;
    device_.capacity = stand_in::Controls().capacity.load();
    device_.failing_call = -1;
  }

  void fail_after(int calls, accel_status status) {
    device_.failing_call = device_.calls + calls;
    device_.failure = status;
  }

  void expect_cpu_because(const Solver& solver, const std::string& reason) const {
    const AccelStatistics accel = solver.statistics().accel;
    EXPECT_TRUE(accel.linked);
    EXPECT_FALSE(accel.used);
    EXPECT_EQ(accel.flop_share, 0);
    EXPECT_NE(accel.reason.find(reason), std::string::npos) << accel.reason;
    EXPECT_TRUE(solves(solver, a_));
  }

  stand_in::Controls& device_ = stand_in::controls();
  const SymmetricMatrix a_ = matrices::generate("laplace3d:8");
  Options options_;
};

TEST_F(Seam, OnlyValuesAndVectorsCross) {
  const Solver solver = factored(a_, options_);
  EXPECT_TRUE(solves(solver, a_, 2));
  const AccelStatistics accel = solver.statistics().accel;
  EXPECT_EQ(accel.device, "stand-in");
  EXPECT_EQ(accel.reason, "");
  EXPECT_EQ(accel.flop_share, 1);
  EXPECT_EQ(accel.bytes_to_device, 8 * (std::ssize(a_.values) + 2 * Count{a_.n}));
  EXPECT_EQ(accel.bytes_from_device, 16 * a_.n);
}

TEST_F(Seam, OffAndSmallProblemsNeverWakeTheDevice) {
  options_.accel = Accel::off;
  expect_cpu_because(factored(a_, options_), "turned off");
  options_.accel = Accel::automatic;
  expect_cpu_because(factored(a_, options_), "too small");
  EXPECT_EQ(device_.calls, 0);
}

TEST_F(Seam, ALargeProblemChoosesTheDeviceOrSaysThatThereIsNone) {
  const SymmetricMatrix large = matrices::generate("laplace3d:36");
  Solver solver;
  solver.analyse(large);
  EXPECT_TRUE(solver.statistics().accel.used);
  device_.device_count = 0;
  solver.analyse(large);
  EXPECT_EQ(solver.statistics().accel.reason, "no GPU was found");
}

TEST_F(Seam, ALongThinBandStaysOnTheCpu) {
  const Index n = 600'000;
  Edges edges = chain_edges(n);
  for (Index i = 100; i < n; ++i) edges.emplace_back(i, i - 100);
  options_.accel = Accel::automatic;
  options_.ordering = Ordering::natural;
  Solver solver(options_);
  solver.analyse(matrix_with(n, edges));
  EXPECT_NE(solver.statistics().accel.reason.find("deep and thin"), std::string::npos);
  EXPECT_EQ(device_.calls, 0);
}

TEST_F(Seam, OnFailsWithoutADevice) {
  device_.device_count = 0;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "no GPU was found", [&] { factored(a_, options_); }));
}

TEST_F(Seam, WhatDoesNotFitGoesToTheCpu) {
  const Count needed = factored(a_, options_).statistics().accel.device_bytes;
  device_.capacity = needed - 1;
  expect_cpu_because(factored(a_, options_), "does not fit");
  device_.capacity = needed;
  EXPECT_TRUE(factored(a_, options_).statistics().accel.used);
  options_.accel_memory = needed - 1;
  expect_cpu_because(factored(a_, options_), "does not fit");
}

TEST_F(Seam, TheCpuTakesOverFromAFailedPlanOrFactorization) {
  for (const accel_status status : {ACCEL_DECLINED, ACCEL_FAILED}) {
    // The calls are init, plan, factor and factor.
    for (const int call : {1, 2, 3}) {
      fail_after(call, status);
      Solver solver = factored(a_, options_);
      solver.factorize(a_.values);
      expect_cpu_because(solver, "injected");
    }
  }
}

TEST_F(Seam, ADeclinedSolveFetchesTheCurrentFactor) {
  SymmetricMatrix a = a_;
  Solver solver = factored(a, options_);
  for (int round = 0; round < 2; ++round) {
    fail_after(0, ACCEL_DECLINED);
    EXPECT_TRUE(solves(solver, a, 3));
    diagonal_of(a, 5) *= 2;
    solver.factorize(a.values);
    EXPECT_TRUE(solves(solver, a));
  }
  EXPECT_GT(solver.statistics().accel.bytes_from_device, 16 * solver.statistics().nnz_l);
}

TEST_F(Seam, AFailedSolveIsAnErrorAndARefactorizationRecovers) {
  Solver solver = factored(a_, options_);
  fail_after(0, ACCEL_FAILED);
  EXPECT_TRUE(fails_with(ErrorKind::other, "injected", [&] { return solves(solver, a_); }));
  solver.factorize(a_.values);
  EXPECT_TRUE(solves(solver, a_));
}

}  // namespace
}  // namespace cholfact::test
