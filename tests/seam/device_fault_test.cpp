#include "accel/dense_fixture.hpp"
#include "dense/dense.hpp"
#include "seam/plain_device.hpp"

namespace cholfact::test {
namespace {

template <class Call>
accel_status status_of(const Call& call) {
  try {
    call();
    return ACCEL_OK;
  } catch (const accel::Failure& failure) {
    return failure.status();
  }
}

TEST(DeviceFault, WhileStartingDeclinesAndKeepsNoMemory) {
  accel_options options = default_accel_options();
  options.callers = 2;
  accel::Tally tally;
  stand_in::PlainDevice device(8 << 20, tally);
  accel::Dense dense(device, tally, options);
  for (const int channel : {0, 1}) {
    device.steps_to_failure = channel;
    EXPECT_EQ(status_of([&] { dense.flush(nullptr, 0); }), ACCEL_DECLINED);
    EXPECT_EQ(tally.device_bytes, 0);
  }
  EXPECT_EQ(status_of([&] { dense.flush(nullptr, 0); }), ACCEL_OK);
  EXPECT_EQ(tally.callers, 2);
}

TEST(DeviceFault, InAnyTransferOrJobFailsThatCallAndAllLaterOnes) {
  accel_options options = default_accel_options();
  options.cutoff = 1;
  options.dense_memory = 420 << 10;
  for (int step = 0;; ++step) {
    accel::Tally tally;
    stand_in::PlainDevice device(options.dense_memory, tally);
    accel::Dense dense(device, tally, options);
    Matrix l = Matrix::dominant(70);
    Matrix t(130, 70);
    Matrix u(130, 130);
    dense.flag(Argument(u), ACCEL_OUTPUT);
    device.steps_to_failure = step;
    const accel_status computed =
        status_of([&] { dense.trsm_syrk(Argument(l), Argument(t), Argument(u), 0); });
    const accel_status returned = status_of([&] { dense.unflag(Argument(u), 0); });
    if (device.steps_to_failure >= 0) {
      EXPECT_EQ(computed, ACCEL_OK);
      EXPECT_EQ(returned, ACCEL_OK);
      EXPECT_GT(step, 10);
      break;
    }
    EXPECT_EQ(returned, ACCEL_FAILED);
    EXPECT_EQ(status_of([&] { dense.potrf(Argument(l), nullptr); }), ACCEL_FAILED);
    EXPECT_EQ(status_of([&] { dense.unflag(Argument(u), 0); }), ACCEL_INVALID);
  }
}

}  // namespace
}  // namespace cholfact::test
