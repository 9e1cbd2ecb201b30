#include "accel/plan_fixture.hpp"
#include "solver/gpu_array.hpp"

// Each earlier form of accel.h against the routine that it stands for, and the earlier structs.
namespace cholfact::test {
namespace {

class EarlierForms : public Plans {};

TEST_F(EarlierForms, GemmCopies) {
  Matrix from(9, 4, 1);
  Matrix expected(9, 4, 2);
  copy(from.view(), expected.view());
  for (const bool earlier : {false, true}) {
    const auto copy_matrix = [&](Argument a, Argument c) {
      return earlier ? accel_gemm(nullptr, a, nullptr, c, ACCEL_COPY) : accel_copy(a, c);
    };
    const GpuArray array(std::vector<Scalar>(36));
    const View on_device{array.vectors(9, 4).data, 9, 4, 9};
    Matrix to(9, 4, 2);
    ASSERT_EQ(copy_matrix(from, on_device), ACCEL_OK);
    ASSERT_EQ(copy_matrix(on_device, to), ACCEL_OK);
    EXPECT_EQ(to.values, expected.values);
    EXPECT_EQ(copy_matrix(from, to.view({0, 8}, {0, 4})), ACCEL_INVALID);
  }
}

TEST_F(EarlierForms, TrsmSyrkWithoutUSolves) {
  Matrix l = Matrix::dominant(70);
  Matrix expected(130, 70);
  ASSERT_EQ(trsm(l, expected), ACCEL_OK);
  for (const std::uint32_t mode : {0, int{ACCEL_OVERWRITE}}) {
    Matrix t(130, 70);
    EXPECT_EQ(accel_trsm_syrk(context_, Argument(l), Argument(t), nullptr, mode | ACCEL_LOWER),
              ACCEL_INVALID);
    ASSERT_EQ(accel_trsm_syrk(context_, Argument(l), Argument(t), nullptr, mode), ACCEL_OK);
    EXPECT_EQ(t.values, expected.values);
  }
}

TEST_F(EarlierForms, AFirstFlushReserves) {
  ASSERT_EQ(accel_reserve(context_), ACCEL_OK);
  const Count reserved = counters().device_bytes;
  EXPECT_GT(reserved, 0);
  open(ample);
  EXPECT_EQ(accel_flush(context_, nullptr, ACCEL_DISCARD), ACCEL_INVALID);
  EXPECT_EQ(counters().device_bytes, 0);
  ASSERT_EQ(accel_flush(context_, nullptr, 0), ACCEL_OK);
  EXPECT_EQ(counters().device_bytes, reserved);

  options_.memory_limit = 100'000;
  open(ample);
  EXPECT_EQ(accel_reserve(context_), ACCEL_DECLINED);
  EXPECT_EQ(accel_flush(context_, nullptr, 0), ACCEL_DECLINED);
}

TEST_F(EarlierForms, FlushSubmitsAndSynchronizes) {
  Matrix a(90, 20);
  const Matrix before(90, 90);
  Matrix expected = before;
  ASSERT_EQ(gemm(a, a, expected), ACCEL_OK);
  for (const bool earlier : {false, true}) {
    Matrix c = before;
    ASSERT_EQ(flag(c, ACCEL_OUTPUT), ACCEL_OK);
    ASSERT_EQ(gemm(a, a, c), ACCEL_OK);
    EXPECT_EQ(accel_reserve(context_), ACCEL_OK);
    EXPECT_EQ(earlier ? flush(c.view({0, 0}, {0, 0})) : accel_submit(context_), ACCEL_OK);
    EXPECT_EQ(c.values, before.values);
    EXPECT_EQ(earlier ? accel_flush(context_, nullptr, 0) : accel_synchronize(context_), ACCEL_OK);
    EXPECT_EQ(c.values, expected.values);
    ASSERT_EQ(unflag(c, ACCEL_DISCARD), ACCEL_OK);
  }
}

TEST_F(EarlierForms, FactorTakesItsShiftFromThePivotsIfTheyHaveOne) {
  const Plan earlier = plan();
  for (const int variant : {2, 0}) {
    // The shortest version of the struct ends before the shift.
    accel_pivots pivots{};
    pivots.size =
        variant == 0 ? offsetof(accel_pivots, shift) : offsetof(accel_pivots, smallest_ratio);
    pivots.shift = shift_of(2);
    ASSERT_EQ(accel_factor(earlier.get(), entries_of(variant).data(), &pivots), ACCEL_OK);
    EXPECT_EQ(pivots.failed_column, none);
    EXPECT_EQ(pivots.logdet, factorize(plan(), variant));
    EXPECT_EQ(pivots.shift, shift_of(2));
    EXPECT_EQ(pivots.smallest_ratio, 0);
    EXPECT_EQ(results_of(earlier), fresh_results(variant));
  }
  EXPECT_EQ(accel_factor(earlier.get(), a_.values.data(), nullptr), ACCEL_INVALID);
}

TEST_F(EarlierForms, FetchGivesTheDiagonal) {
  const Plan factored = plan();
  factorize(factored, 0);
  std::vector<Scalar> expected(a_.n);
  std::vector<Scalar> diagonal(a_.n);
  ASSERT_EQ(accel_fetch_diagonal(factored.get(), expected.data()), ACCEL_OK);
  EXPECT_DOUBLE_EQ(expected[0], std::sqrt(6));
  EXPECT_EQ(accel_fetch(factored.get(), ACCEL_DIAGONAL, a_.n - 1, diagonal.data()), ACCEL_INVALID);
  ASSERT_EQ(accel_fetch(factored.get(), ACCEL_DIAGONAL, a_.n, diagonal.data()), ACCEL_OK);
  EXPECT_EQ(diagonal, expected);
}

TEST_F(EarlierForms, EveryAbiVersionAndShorterStructsAreAccepted) {
  const Results expected = fresh_results(0);
  // What lies past a struct's size must be neither read nor written.
  options_.size = offsetof(accel_options, dense_memory);
  options_.cutoff = -1;
  description_.size = offsetof(accel_tree, unread_values);
  description_.unread_values = -1;
  for (int version = 1; version <= ACCEL_ABI_VERSION; ++version) {
    options_.abi_version = version;
    open(ample);
    const Plan shorter = plan();
    factorize(shorter, 0);
    EXPECT_EQ(results_of(shorter), expected);
    accel_counters counters{};
    counters.size = offsetof(accel_counters, device_memory);
    ASSERT_EQ(accel_statistics(context_, &counters), ACCEL_OK);
    EXPECT_GT(counters.device_bytes, 0);
    EXPECT_EQ(counters.device_memory, 0);
  }
  ++options_.abi_version;
  accel_context* later = nullptr;
  EXPECT_EQ(accel_init(&options_, &later), ACCEL_INVALID);
}

}  // namespace
}  // namespace cholfact::test
