#include "interface/outcome.hpp"

#include <array>
#include <cstdio>

namespace {

thread_local std::array<char, 512> last_message{};
thread_local accel_cause last_cause = ACCEL_CAUSE_OTHER;

}  // namespace

accel_status accel::report(accel_status status, accel_cause cause, const char* text) noexcept {
  std::snprintf(last_message.data(), last_message.size(), "%s", text);
  last_cause = cause;
  return status;
}

const char* accel_message() {
  return last_message.data();
}

accel_cause accel_last_cause() {
  return last_cause;
}
