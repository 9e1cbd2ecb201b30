#pragma once

#include <array>

#include "seam/stand_in.hpp"

// For tests that spoil each call of the stand-in in turn.
namespace cholfact::test {

struct Fault {
  const char* name;
  accel_status status;
  bool lasts;

  /// Makes this call from now suffer it, counting from 0. With -1, none does.
  void strike(int call) const {
    stand_in::Controls& device = stand_in::controls();
    device.failing_call = call < 0 ? -1 : device.calls + call;
    device.failure = status;
    device.failure_lasts = lasts;
  }

  [[nodiscard]] static bool has_struck() {
    return stand_in::controls().calls > stand_in::controls().failing_call;
  }
};

constexpr std::array faults{Fault{"declines", ACCEL_DECLINED, false},
                            Fault{"is out of memory", ACCEL_DECLINED, true},
                            Fault{"fails", ACCEL_FAILED, false}};

}  // namespace cholfact::test
