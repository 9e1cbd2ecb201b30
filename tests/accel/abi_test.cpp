#include <cuda_runtime_api.h>

#include <array>
#include <cmath>

#include "accel/plan_fixture.hpp"
#include "generators.hpp"
#include "gpu/resident_plan.hpp"
#include "solver/back_end.hpp"
#include "support/accel_structs.hpp"
#include "support/expectations.hpp"

namespace cholfact::test {
namespace {

TEST(Abi, BadArgumentsAreRefusedWithOrWithoutAGpu) {
  accel_context* context = nullptr;
  accel_options options = default_accel_options();
  ++options.abi_version;
  EXPECT_EQ(accel_init(&options, &context), ACCEL_INVALID);
  EXPECT_NE(std::string(accel_message()).find("ABI version"), std::string::npos);
  options = default_accel_options();
  options.size = 0;
  EXPECT_EQ(accel_init(&options, &context), ACCEL_INVALID);
  options = default_accel_options();
  options.cutoff = -1;
  EXPECT_EQ(accel_init(&options, &context), ACCEL_INVALID);
  // The shortest version of the struct ends before the cutoff.
  options.size = offsetof(accel_options, dense_memory);
  options.abi_version = 1;
  options.device = 1000;
  EXPECT_EQ(accel_init(&options, &context), ACCEL_DECLINED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_NO_DEVICE);
  EXPECT_EQ(context, nullptr);
  EXPECT_EQ(accel_factorize(nullptr, nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_fetch_diagonal(nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_clone(nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_copy(nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_trsm(nullptr, nullptr, nullptr), ACCEL_INVALID);
  for (const auto routine : {accel_reserve, accel_submit, accel_synchronize}) {
    EXPECT_EQ(routine(nullptr), ACCEL_INVALID);
  }
  EXPECT_EQ(accel_fetch(nullptr, ACCEL_DIAGONAL, 0, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_factor(nullptr, nullptr, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_flush(nullptr, nullptr, 0), ACCEL_INVALID);
  accel_release(nullptr);
  accel_finalize(nullptr);
}

class AbiOnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
    options_.accel = Accel::on;
  }

  const SymmetricMatrix a_ = matrices::generate("laplace3d:16");
  Options options_;
};

TEST_F(AbiOnGpu, ATreeWrittenByHandSolves) {
  // A = [4 2; 2 10], so L = [2 0; 1 3].
  const accel_front front{0, 0, 0, 0, 2, 0, -1, 0, 2, 2, 0};
  const std::array<std::int32_t, 2> permutation{0, 1};
  const std::array<std::int64_t, 3> start{0, 2, 3};
  const std::array<std::int32_t, 3> positions{0, 1, 1};
  const std::array<std::int64_t, 3> sources{0, 1, 2};
  // It is the shortest version of the struct, so the members that follow must not be read.
  const accel_tree tree{offsetof(accel_tree, boundary),
                        2,
                        1,
                        4,
                        &front,
                        permutation.data(),
                        nullptr,
                        nullptr,
                        start.data(),
                        positions.data(),
                        sources.data(),
                        -1,
                        -1,
                        -1,
                        -1,
                        -1,
                        -1};
  const accel_options options = default_accel_options();
  accel_context* context = nullptr;
  accel_resident* plan = nullptr;
  ASSERT_EQ(accel_init(&options, &context), ACCEL_OK);
  ASSERT_EQ(accel_plan(context, &tree, &plan), ACCEL_OK) << accel_message();
  accel_counters counters{};
  counters.size = offsetof(accel_counters, device_memory);
  ASSERT_EQ(accel_statistics(context, &counters), ACCEL_OK);
  EXPECT_GT(counters.device_bytes, 0);
  EXPECT_EQ(counters.device_memory, 0);

  std::array<double, 5> x{6, 12, -7, 4, 2};
  EXPECT_EQ(accel_solve(plan, 2, 3, x.data(), x.data()), ACCEL_INVALID);
  const std::array entries{3.0, 2.0, 9.0};
  const accel_values values = unsigned_values(entries.data(), 1);
  accel_pivots pivots = blank_pivots();
  ASSERT_EQ(accel_factorize(plan, &values, &pivots), ACCEL_OK);
  EXPECT_NEAR(pivots.logdet, std::log(36), 1e-14);
  ASSERT_EQ(accel_solve(plan, 2, 3, x.data(), x.data()), ACCEL_OK);
  const std::array<double, 5> expected{1, 1, -7, 1, 0};
  for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(x[i], expected[i], 1e-15);

  // Nobody asked for a check of the vectors.
  ASSERT_EQ(accel_solve(plan, 1, 2, std::array{1.0, HUGE_VAL}.data(), x.data()), ACCEL_OK);
  EXPECT_FALSE(std::isfinite(x[1]));

  ASSERT_EQ(accel_fetch(plan, 0, 2, x.data()), ACCEL_OK);
  EXPECT_DOUBLE_EQ(x[0], 2);
  EXPECT_DOUBLE_EQ(x[1], 1);
  EXPECT_EQ(accel_fetch(plan, 3, 2, x.data()), ACCEL_INVALID);
  x = {};
  ASSERT_EQ(accel_fetch_diagonal(plan, x.data()), ACCEL_OK);
  EXPECT_DOUBLE_EQ(x[0], 2);
  EXPECT_EQ(accel_fetch_diagonal(plan, nullptr), ACCEL_INVALID);
  EXPECT_EQ(accel_fetch(plan, -2, 2, x.data()), ACCEL_INVALID);
  accel_release(plan);
  accel_finalize(context);
}

TEST_F(AbiOnGpu, ATransientPlanBorrowsTheRoomOfFlaggedMatrices) {
  accel_options options = default_accel_options();
  options.dense_memory = 32 << 20;
  accel_context* context = nullptr;
  ASSERT_EQ(accel_init(&options, &context), ACCEL_OK);
  const AssemblyTree tree = tree_of(a_);
  const ResidentPlan layout(tree, ResidentPlan::Kind::transient);
  const accel_tree description = layout.describe(tree);
  std::array<accel_resident*, 2> plans{};
  for (accel_resident*& plan : plans) ASSERT_EQ(accel_plan(context, &description, &plan), ACCEL_OK);
  EXPECT_EQ(counters_of(context).device_bytes, options.dense_memory);

  double entry = 81;
  const accel_matrix flagged{&entry, 1, 1, 1};
  ASSERT_EQ(accel_flag(context, &flagged, ACCEL_OUTPUT), ACCEL_OK);
  ASSERT_EQ(accel_potrf(context, &flagged, nullptr), ACCEL_OK);
  accel_pivots pivots = blank_pivots();
  const accel_values values = unsigned_values(a_.values.data(), 0);
  for (accel_resident* plan : plans) {
    ASSERT_EQ(accel_factorize(plan, &values, &pivots), ACCEL_OK);
    EXPECT_EQ(pivots.failed_column, none);
  }
  double first = 0;
  EXPECT_EQ(accel_fetch(plans[0], 0, 1, &first), ACCEL_INVALID);
  ASSERT_EQ(accel_fetch(plans[1], 0, 1, &first), ACCEL_OK);
  EXPECT_DOUBLE_EQ(first, std::sqrt(6));
  EXPECT_EQ(accel_solve(plans[1], 0, a_.n, nullptr, nullptr), ACCEL_DECLINED);

  ASSERT_EQ(accel_potrf(context, &flagged, nullptr), ACCEL_OK);
  EXPECT_EQ(accel_fetch(plans[1], 0, 1, &first), ACCEL_INVALID);
  ASSERT_EQ(accel_unflag(context, &flagged, 0), ACCEL_OK);
  EXPECT_DOUBLE_EQ(entry, 3);
  for (accel_resident* plan : plans) accel_release(plan);
  accel_finalize(context);
}

TEST_F(AbiOnGpu, GraphsStartWithTheSecondRunUnlessTurnedOff) {
  for (const int batch : {0, 5}) {
    options_.graph_batch = batch;
    Solver solver = factored(a_, options_);
    EXPECT_TRUE(solves(solver, a_));
    EXPECT_EQ(solver.statistics().accel.graph_launches, 0);
    solver.factorize(a_.values);
    const Count after_factor = solver.statistics().accel.graph_launches;
    EXPECT_TRUE(solves(solver, a_));
    EXPECT_EQ(after_factor > 0, batch > 0);
    EXPECT_EQ(solver.statistics().accel.graph_launches > after_factor, batch > 0);
  }
}

TEST_F(AbiOnGpu, OffloadedPanelsGoInGraphsUnlessTurnedOff) {
  options_.accel_mode = AccelMode::offload;
  options_.accel_cutoff = options_.block_size = 16;
  for (const int batch : {0, 5}) {
    options_.graph_batch = batch;
    const Solver solver = factored(a_, options_);
    EXPECT_TRUE(solves(solver, a_));
    EXPECT_EQ(solver.statistics().accel.graph_launches > 0, batch > 0);
  }
}

TEST_F(AbiOnGpu, TheMemoryLimitIsExact) {
  options_.accel_mode = AccelMode::resident;
  options_.accel_memory = factored(a_, options_).statistics().accel.device_bytes;
  EXPECT_TRUE(factored(a_, options_).statistics().accel.used);
  --options_.accel_memory;
  const Solver solver = factored(a_, options_);
  EXPECT_NE(solver.statistics().accel.reason.find("does not fit"), std::string::npos);
  EXPECT_TRUE(solves(solver, a_));
}

TEST_F(AbiOnGpu, AFactorLargerThanTheDeviceIsDeclined) {
  // In this order the factor is dense, and takes 1.3 TB.
  options_.accel_mode = AccelMode::resident;
  options_.ordering = Ordering::natural;
  Solver solver(options_);
  solver.analyse(matrix_with(400'000, arrow_edges(400'000, 0)));
  EXPECT_NE(solver.statistics().accel.reason.find("are free"), std::string::npos);
  EXPECT_TRUE(factored(a_, options_).statistics().accel.used);
}

TEST_F(AbiOnGpu, ATreeThatFitsTheDeviceButNotItsFreeMemoryIsDeclined) {
  const accel_options options = default_accel_options();
  accel_context* context = nullptr;
  ASSERT_EQ(accel_init(&options, &context), ACCEL_OK);
  const AssemblyTree tree = tree_of(a_);
  const ResidentPlan layout(tree);
  const accel_tree fitting = layout.describe(tree);
  accel_tree padded = fitting;
  // CUDA's own context has some of that.
  padded.arena_size = counters_of(context).device_memory / scalar_bytes;
  accel_resident* plan = nullptr;
  EXPECT_EQ(accel_plan(context, &padded, &plan), ACCEL_DECLINED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_DEVICE_MEMORY);
  EXPECT_NE(std::string(accel_message()).find("are free"), std::string::npos);
  EXPECT_EQ(std::string(accel_message()).find("at most"), std::string::npos);
  EXPECT_EQ(accel_plan(context, &fitting, &plan), ACCEL_OK) << accel_message();
  accel_release(plan);
  accel_finalize(context);
}

TEST_F(Plans, OnAGpuACloneTakesNoTablesAndUploadsNothing) {
  const Plan first = plan();
  const accel_counters before = counters();
  const Plan second = clone(first);
  EXPECT_GT(before.bytes_to_device, 0);
  EXPECT_EQ(counters().bytes_to_device, before.bytes_to_device);
  // All that the first plan uploaded is its tables.
  EXPECT_LE(counters().device_bytes - before.device_bytes,
            before.device_bytes - before.bytes_to_device);
}

TEST_F(Plans, OnAGpuACloneReplaysGraphsOfItsOwnAlsoAfterTheFirstPlanIsGone) {
  const Results expected = fresh_results(1);
  Plan first = plan();
  const Plan second = clone(first);
  for (int run = 0; run < 2; ++run) factorize(first, 0);
  for (int round = 0; round < 2; ++round) {
    for (const bool replays : {false, true, true}) {
      const Count before = counters().graph_launches;
      factorize(second, 1);
      EXPECT_EQ(results_of(second), expected);
      EXPECT_EQ(counters().graph_launches > before, replays);
    }
    first.reset();
  }
}

TEST_F(Plans, OnAGpuTheFirstArenaReturnsToTheDriverWhileACloneLives) {
  const auto free_bytes = [] {
    std::size_t available = 0;
    std::size_t total = 0;
    EXPECT_EQ(cudaMemGetInfo(&available, &total), cudaSuccess);
    return static_cast<Count>(available);
  };
  constexpr Count arena_bytes = Count{1} << 30;
  description_.arena_size = arena_bytes / scalar_bytes;
  Plan first = plan();
  const Plan second = clone(first);
  const Count before = free_bytes();
  first.reset();
  EXPECT_GE(free_bytes() - before, arena_bytes);
}

}  // namespace
}  // namespace cholfact::test
