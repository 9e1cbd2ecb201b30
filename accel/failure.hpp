#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "accel/accel.h"

namespace accel {

/// Carries a status, its message and its cause up to the routine of accel.h that was called.
class Failure : public std::runtime_error {
 public:
  Failure(accel_status status, const std::string& message, accel_cause cause = ACCEL_CAUSE_OTHER)
      : std::runtime_error(message), status_(status), cause_(cause) {}

  [[nodiscard]] accel_status status() const { return status_; }
  [[nodiscard]] accel_cause cause() const { return cause_; }

 private:
  accel_status status_;
  accel_cause cause_;
};

/// The cause of any exception, for one that is thrown again with another status.
inline accel_cause cause_of(const std::exception& error) {
  if (const auto* const failure = dynamic_cast<const Failure*>(&error)) return failure->cause();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? ACCEL_CAUSE_HOST_MEMORY
                                                                : ACCEL_CAUSE_OTHER;
}

[[noreturn]] inline void refuse(const char* rule) {
  throw Failure(ACCEL_INVALID, std::string("invalid argument: ") + rule);
}

/// Refuses an argument that breaks a rule of accel.h.
inline void require(bool condition, const char* rule) {
  if (!condition) refuse(rule);
}

}  // namespace accel
