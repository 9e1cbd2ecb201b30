#pragma once

#include <cfenv>
#include <new>

#include "failure.hpp"

// How a routine of accel.h tells its caller what happened. This folder is compiled into every
// implementation of accel.h: libaccel, and the tests' stand-in.
namespace accel {

/// Keeps the cause and the text for this thread's accel_last_cause and accel_message, and returns
/// the status. It allocates nothing.
accel_status report(accel_status status, accel_cause cause, const char* text) noexcept;

/// While this lives, the calling thread has the default floating-point environment. A bad pivot is
/// found as a NaN, on which the caller's may trap.
class DefaultFloats {
 public:
  DefaultFloats() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloats(const DefaultFloats&) = delete;
  DefaultFloats& operator=(const DefaultFloats&) = delete;
  ~DefaultFloats() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

/// Runs a routine's body. A fault of the device or a lack of host memory gives `on_fault`: a
/// routine that makes something new has changed nothing by then, and so can decline.
template <class Body>
accel_status guarded(accel_status on_fault, const Body& body) noexcept {
  const DefaultFloats floats;
  try {
    body();
    return ACCEL_OK;
  } catch (const Failure& failure) {
    return report(failure.status() == ACCEL_FAILED ? on_fault : failure.status(), failure.cause(),
                  failure.what());
  } catch (const std::bad_alloc&) {
    return report(on_fault, ACCEL_CAUSE_HOST_MEMORY, "libaccel ran out of host memory");
  } catch (const std::exception& error) {
    return report(on_fault, ACCEL_CAUSE_OTHER, error.what());
  }
}

}  // namespace accel
