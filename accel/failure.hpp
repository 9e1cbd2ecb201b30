#pragma once

#include <stdexcept>
#include <string>

#include "accel/accel.h"

namespace accel {

/// Carries a status and its message up to the routine of accel.h that was called.
class Failure : public std::runtime_error {
 public:
  Failure(accel_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] accel_status status() const { return status_; }

 private:
  accel_status status_;
};

[[noreturn]] inline void refuse(const char* rule) {
  throw Failure(ACCEL_INVALID, std::string("invalid argument: ") + rule);
}

/// Refuses an argument that breaks a rule of accel.h.
inline void require(bool condition, const char* rule) {
  if (!condition) refuse(rule);
}

}  // namespace accel
