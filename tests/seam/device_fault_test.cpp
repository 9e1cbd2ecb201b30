#include "accel/dense_fixture.hpp"
#include "accel/plan_fixture.hpp"
#include "dense/dense.hpp"
#include "interface/outcome.hpp"
#include "seam/faults.hpp"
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
    EXPECT_EQ(status_of([&] { dense.reserve(); }), ACCEL_DECLINED);
    EXPECT_EQ(tally.device_bytes, 0);
  }
  EXPECT_EQ(status_of([&] { dense.reserve(); }), ACCEL_OK);
  EXPECT_EQ(tally.callers, 2);
}

TEST(DeviceFault, ALackOfHostMemoryIsToldByItsCause) {
  struct WithoutHostMemory : stand_in::PlainDevice {
    using PlainDevice::PlainDevice;
    std::unique_ptr<accel::Channel> open_channel(int /*buffer_size*/) override {
      throw std::bad_alloc();
    }
  };
  accel::Tally tally;
  WithoutHostMemory device(8 << 20, tally);
  accel::Dense dense(device, tally, default_accel_options());
  EXPECT_EQ(accel::guarded(ACCEL_FAILED, [&] { dense.reserve(); }), ACCEL_DECLINED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_HOST_MEMORY);
  EXPECT_EQ(accel::guarded(ACCEL_FAILED, [] { throw std::runtime_error("out of host memory"); }),
            ACCEL_FAILED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_OTHER);
  EXPECT_EQ(accel::guarded(ACCEL_FAILED, [] { throw std::bad_alloc(); }), ACCEL_FAILED);
  EXPECT_EQ(accel_last_cause(), ACCEL_CAUSE_HOST_MEMORY);
}

TEST_F(Plans, AnInjectedFaultInACloneLeavesNothingBehind) {
  const Plan first = plan();
  const Count bytes = counters().device_bytes;
  const int handles = stand_in::controls().open_handles;
  for (const Fault& fault : faults) {
    fault.strike(0);
    accel_resident* refused = first.get();
    EXPECT_EQ(accel_clone(first.get(), &refused), fault.status) << fault.name;
    fault.strike(-1);
    EXPECT_EQ(refused, nullptr);
    EXPECT_EQ(counters().device_bytes, bytes);
    EXPECT_EQ(stand_in::controls().open_handles, handles);
  }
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
