#include "api/device_policy.hpp"
#include "generators.hpp"
#include "seam/faults.hpp"
#include "solver/back_end.hpp"
#include "support/expectations.hpp"
#include "support/text.hpp"

namespace cholfact::test {
namespace {

class Seam : public testing::Test {
 protected:
  Seam() {
    options_.accel = Accel::on;
    device_.calls = 0;
    device_.invalid_calls = 0;
    device_.transient_plans = 0;
  }

  void TearDown() override {
    EXPECT_EQ(device_.open_handles, 0);
    EXPECT_EQ(device_.invalid_calls, 0);
    device_.device_count = 1;
    device_.capacity = stand_in::Controls().capacity.load();
    device_.nominal_flop_rate = stand_in::Controls().nominal_flop_rate.load();
    device_.has_watchdog = false;
    device_.failing_call = -1;
    device_.failure_cause = ACCEL_CAUSE_OTHER;
  }

  void fail_after(int calls, accel_status status) { Fault{"", status, false}.strike(calls); }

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

TEST_F(Seam, AutoWeighsTheCardsRateAgainstTheThreads) {
  const SymmetricMatrix large = matrices::generate("laplace3d:38");
  const auto accel_for = [&](int threads, Accel accel) {
    Solver solver({.threads = threads, .permutation = {}, .accel = accel});
    solver.analyse(large);
    return solver.statistics().accel;
  };
  device_.nominal_flop_rate = 2e11;
  EXPECT_TRUE(accel_for(2, Accel::automatic).used);
  EXPECT_EQ(accel_for(8, Accel::automatic).reason,
            "its 200 Gflop/s in double precision are less than 8 threads give");
  EXPECT_TRUE(accel_for(8, Accel::on).used);
}

TEST_F(Seam, ACardThatIsSlowInDoublesSuggestsMixedPrecision) {
  const auto note = [&] { return factored(a_, options_).statistics().precision_note; };
  device_.nominal_flop_rate = 3e13;
  EXPECT_EQ(note(), "");
  device_.nominal_flop_rate = 1e12;
  EXPECT_TRUE(note().ends_with("try the precision 'mixed'"));
  options_.precision = Precision::mixed;
  EXPECT_EQ(note(), "");
}

TEST_F(Seam, AWatchdogGetsOnlyShortLaunches) {
  const auto is_resident = [](const Solver& solver) {
    return solver.statistics().accel.used && solver.statistics().accel.cache_misses == 0;
  };
  options_.accel_cutoff = 8;
  device_.has_watchdog = true;
  EXPECT_TRUE(is_resident(factored(a_, options_)));
  device_.nominal_flop_rate = 1e4;
  const Solver offloaded = factored(a_, options_);
  EXPECT_TRUE(offloaded.statistics().accel.used && !is_resident(offloaded));
  EXPECT_TRUE(solves(offloaded, a_));
  options_.accel_mode = AccelMode::resident;
  EXPECT_TRUE(is_resident(factored(a_, options_)));

  device_.nominal_flop_rate = 5e10;
  Solver solver({.threads = 1, .permutation = {}, .accel_mode = AccelMode::resident});
  solver.analyse(matrix_with(6000, arrow_edges(6000, 0)));
  EXPECT_FALSE(solver.statistics().accel.reason.ends_with("longest launches"));
  Solver dense({.threads = 1,
                .ordering = Ordering::natural,
                .permutation = {},
                .accel_mode = AccelMode::resident});
  dense.analyse(matrix_with(6000, arrow_edges(6000, 0)));
  EXPECT_TRUE(dense.statistics().accel.reason.ends_with("longest launches"));
}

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
  const SymmetricMatrix large = matrices::generate("laplace3d:38");
  Solver solver;
  solver.analyse(large);
  EXPECT_TRUE(solver.statistics().accel.used);
  device_.device_count = 0;
  solver.analyse(large);
  EXPECT_EQ(solver.statistics().accel.reason, "no GPU was found");
}

TEST_F(Seam, TheDeviceStartsEarlyOnlyWhereTheSizeCallsForIt) {
  const auto opens = [&](Accel accel, Index n, Count entries) {
    device_.opened_device = -1;
    options_.accel = accel;
    std::ignore = start_gpu(n, entries, options_);
    return device_.opened_device == 0;
  };
  EXPECT_TRUE(opens(Accel::automatic, 1'000'000, 4'000'000));
  EXPECT_TRUE(opens(Accel::on, 100'000, 400'000));
  EXPECT_FALSE(opens(Accel::automatic, 100'000, 400'000));
  EXPECT_FALSE(opens(Accel::automatic, 2'000'000, 3'999'999));
  EXPECT_FALSE(opens(Accel::off, 1'000'000, 4'000'000));
  device_.device_count = 0;
  EXPECT_FALSE(opens(Accel::on, 1'000'000, 4'000'000));
}

TEST_F(Seam, SupernodesAreMergedForTheProcessorThatIsThere) {
  const SymmetricMatrix a = matrices::generate("laplace3d:36");
  const auto fronts = [&](Accel accel) {
    options_.accel = accel;
    options_.ordering = Ordering::amd;
    AnalysisRun run(options_);
    return analyse_for_device(a, options_, run).tree.front_count();
  };
  const Index on_cpu = fronts(Accel::off);
  EXPECT_LT(fronts(Accel::automatic), on_cpu / 2);
  device_.device_count = 0;
  EXPECT_EQ(fronts(Accel::automatic), on_cpu);
}

TEST_F(Seam, TheProfileTurnsWavesIntoLevelsAndFollowsTheWorkToTheCpu) {
  options_.profile = true;
  Solver solver = factored(a_, options_);
  const std::vector<ProfileEntry> profile = solver.statistics().profile;
  const int deepest = profile.at(1).level;
  EXPECT_GT(deepest, 0);
  for (const ProfileEntry& entry : std::span(profile).subspan(1)) {
    EXPECT_EQ(entry.seconds, deepest - entry.level + 1);
    EXPECT_DOUBLE_EQ(entry.floor_seconds, (entry.flops + entry.bytes) / 1e6);
  }
  fail_after(0, ACCEL_FAILED);
  solver.factorize(a_.values);
  EXPECT_EQ(solver.statistics().profile.at(0).work, "assembly");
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

TEST_F(Seam, WhatDoesNotFitIsStreamedWithinTheLimit) {
  const SymmetricMatrix a = matrices::generate("laplace3d:20");
  options_.ordering = Ordering::metis;
  options_.accel_cutoff = 1;
  const Count needed = factored(a, options_).statistics().accel.device_bytes;
  for (const Count limit : {needed - 1, needed / 4, needed / 20}) {
    for (const bool is_capacity : {false, true}) {
      device_.transient_plans = 0;
      device_.capacity = is_capacity ? limit : needed;
      options_.accel_memory = is_capacity ? 0 : limit;
      const Solver solver = factored(a, options_);
      EXPECT_TRUE(solves(solver, a));
      const AccelStatistics accel = solver.statistics().accel;
      EXPECT_GT(device_.transient_plans, 1);
      EXPECT_LE(accel.device_bytes, limit);
      EXPECT_EQ(accel.flop_share, 1);
      EXPECT_GT(accel.bytes_from_device, 8 * solver.statistics().nnz_l);
    }
  }
}

TEST_F(Seam, AutoLeavesTooLittleMemoryAlone) {
  options_.accel = Accel::automatic;
  options_.accel_memory = 8 << 20;
  Solver solver(options_);
  solver.analyse(matrices::generate("laplace3d:38"));
  EXPECT_NE(solver.statistics().accel.reason.find("too little memory"), std::string::npos);
}

TEST_F(Seam, OffloadTakesTheFrontsThatPassTheCutoff) {
  options_.accel_mode = AccelMode::offload;
  options_.accel_cutoff = 0;
  EXPECT_EQ(factored(a_, options_).statistics().accel.flop_share, 1);
  options_.accel_cutoff = 16;
  const AccelStatistics some = factored(a_, options_).statistics().accel;
  EXPECT_GT(some.flop_share, 0);
  EXPECT_LT(some.flop_share, 1);
  EXPECT_EQ(device_.transient_plans, 0);
  options_.accel_cutoff = 1000;
  expect_cpu_because(factored(a_, options_), "cutoff");
}

TEST_F(Seam, WithUCachingTheBlockSizeDoesNotChangeTheBytes) {
  const SymmetricMatrix a = matrix_with(400, dense_edges(0, 400));
  options_.accel_mode = AccelMode::offload;
  options_.accel_cutoff = 0;
  const auto bytes = [&](Index block_size, bool u_cache) {
    options_.block_size = block_size;
    options_.u_cache = u_cache;
    const AccelStatistics accel = factored(a, options_).statistics().accel;
    return accel.bytes_to_device + accel.bytes_from_device;
  };
  EXPECT_EQ(bytes(16, true), 2 * 8 * 400 * 401 / 2);
  EXPECT_EQ(bytes(128, true), bytes(16, true));
  EXPECT_GT(bytes(16, false), 4 * bytes(128, false));
}

TEST_F(Seam, WorkersWithoutAPlaceEachAreNeverDeclinedAsBusy) {
  const SymmetricMatrix a = matrices::generate("laplace2d:120");
  options_.accel_mode = AccelMode::offload;
  options_.accel_cutoff = 0;
  options_.accel_memory = 600 << 10;
  options_.threads = 4;
  Solver solver = factored(a, options_);
  for (int round = 0; round < 5; ++round) {
    solver.factorize(a.values);
    EXPECT_EQ(solver.statistics().accel.flop_share, 1);
  }
}

TEST_F(Seam, WhateverHappensToAnyCallTheAnswerIsRightOrTheErrorClean) {
  const SymmetricMatrix a = matrices::generate("laplace3d:11");
  options_.ordering = Ordering::metis;
  options_.threads = 2;
  options_.accel_cutoff = 20;
  options_.block_size = 48;
  for (const Options& options : ways_to_use_a_gpu(options_, 560 << 10)) {
    for (const Fault& fault : faults) {
      for (int call = 0; call == 0 || Fault::has_struck(); ++call) {
        SCOPED_TRACE(text("call ", call, " ", fault.name));
        fault.strike(call);
        try {
          EXPECT_TRUE(solves(factored(a, options), a));
        } catch (const Error& error) {
          // The GPU is missing, or has lost a factor that only it held.
          const std::string message = error.what();
          EXPECT_TRUE(message.starts_with("a GPU was required") ||
                      message.starts_with("the GPU solve failed") ||
                      message.starts_with("the factor could not be fetched"))
              << message;
        }
        EXPECT_EQ(device_.open_handles, 0);
      }
    }
  }
  EXPECT_GT(device_.transient_plans, 0);
}

TEST_F(Seam, InResidentModeWhatDoesNotFitGoesToTheCpu) {
  options_.accel_mode = AccelMode::resident;
  const Count needed = factored(a_, options_).statistics().accel.device_bytes;
  device_.capacity = needed - 1;
  expect_cpu_because(factored(a_, options_), "does not fit");
  device_.capacity = needed;
  EXPECT_TRUE(factored(a_, options_).statistics().accel.used);
  options_.accel_memory = needed - 1;
  expect_cpu_because(factored(a_, options_), "does not fit");
}

TEST_F(Seam, TheCpuTakesOverFromAFailedPlanOrFactorization) {
  options_.accel_mode = AccelMode::resident;
  for (const accel_status status : {ACCEL_DECLINED, ACCEL_FAILED}) {
    // Four calls of init come before plan, factor and factor.
    for (const int call : {4, 5, 6}) {
      fail_after(call, status);
      Solver solver = factored(a_, options_);
      solver.factorize(a_.values);
      expect_cpu_because(solver, "injected");
    }
  }
}

TEST_F(Seam, ADeclinedSolveFetchesTheCurrentFactor) {
  // Its widest panels have several packed strips.
  SymmetricMatrix a = matrices::generate("laplace3d:14");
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

TEST_F(Seam, TheCpuChecksTheVectorsOfADeclinedSolve) {
  const Solver solver = factored(a_, options_);
  fail_after(0, ACCEL_DECLINED);
  std::vector<Scalar> x(a_.n, 1);
  x[4] = NAN;
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "row 5", [&] { solver.solve(x, x); }));
  std::fill(x.begin(), x.end(), 1e308);
  EXPECT_TRUE(fails_with(ErrorKind::other, "overflows", [&] { solver.solve(x, x); }));
}

TEST_F(Seam, ASiblingTakesOnlyAnArenaOrElseTheCpu) {
  const Count one = factored(a_, options_).statistics().accel.device_bytes;
  options_.accel_memory = 2 * one;
  const Solver first = factored(a_, options_);
  const int calls = device_.calls;
  Solver second;
  second.share_analysis(first);
  EXPECT_EQ(device_.calls, calls + 1);
  EXPECT_TRUE(second.statistics().accel.used);

  Solver third;
  third.share_analysis(first);
  third.factorize(a_.values);
  expect_cpu_because(third, "does not fit");
  EXPECT_TRUE(solves(first, a_));
  second = Solver();
  third.share_analysis(first);
  EXPECT_TRUE(third.statistics().accel.used);
}

TEST_F(Seam, SiblingsWithoutRoomForAnArenaAreStreamedTogetherWithinTheLimit) {
  const SymmetricMatrix a = matrices::generate("laplace3d:18");
  const Count one = factored(a, options_).statistics().accel.device_bytes;
  options_.accel_memory = one + one / 2;
  const Solver first = factored(a, options_);
  std::array<Solver, 2> others;
  others[0].share_analysis(first);
  const int plans = device_.transient_plans;
  EXPECT_GT(plans, 1);
  others[1].share_analysis(first);
  EXPECT_EQ(device_.transient_plans, plans);
  for (Solver& other : others) {
    other.factorize(a.values);
    EXPECT_TRUE(solves(other, a));
    const AccelStatistics accel = other.statistics().accel;
    EXPECT_GT(accel.flop_share, 0.5);
    EXPECT_LE(one + accel.device_bytes, options_.accel_memory);
  }
  EXPECT_TRUE(solves(first, a));
}

TEST_F(Seam, AListenerThatFactorsASiblingNeverWaitsForItsOwnTurn) {
  Solver inner;
  options_.accel_cutoff = 8;
  options_.on_progress = [&](double /*share*/) { inner.factorize(a_.values); };
  for (const AccelMode mode : {AccelMode::resident, AccelMode::offload}) {
    options_.accel_mode = mode;
    Solver outer(options_);
    outer.analyse(a_);
    inner.share_analysis(outer);
    if (mode == AccelMode::offload) {
      EXPECT_TRUE(
          fails_with(ErrorKind::other, "wait for ever", [&] { outer.factorize(a_.values); }));
      inner.factorize(a_.values);
    } else {
      outer.factorize(a_.values);
    }
    EXPECT_TRUE(solves(inner, a_));
  }
}

TEST_F(Seam, AFailureUnderOneSiblingLeavesTheOthersFactorAndThenSendsItToTheCpu) {
  options_.accel_cutoff = 8;
  for (const Options& options : ways_to_use_a_gpu(options_, 700 << 10)) {
    Solver first = factored(a_, options);
    Solver second;
    second.share_analysis(first);
    fail_after(0, ACCEL_FAILED);
    second.factorize(a_.values);
    expect_cpu_because(second, "injected");
    EXPECT_TRUE(solves(first, a_));
    first.factorize(a_.values);
    expect_cpu_because(first, "injected");
    EXPECT_EQ(device_.open_handles, 0);
  }
}

TEST_F(Seam, TheCauseOfAFailedSolveDecidesItsKind) {
  const Solver solver = factored(a_, options_);
  fail_after(0, ACCEL_FAILED);
  device_.failure_cause = ACCEL_CAUSE_HOST_MEMORY;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "injected", [&] { return solves(solver, a_); }));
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
