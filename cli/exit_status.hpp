#pragma once

#include <exception>
#include <iostream>
#include <new>

#include "cholfact/error.hpp"

namespace cholfact::cli {

enum class ExitStatus {
  success,
  other,
  usage,
  bad_input,
  not_positive_definite,
  resource,
  inaccurate
};

inline ExitStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::bad_input:
      return ExitStatus::bad_input;
    case ErrorKind::not_positive_definite:
      return ExitStatus::not_positive_definite;
    case ErrorKind::resource:
      return ExitStatus::resource;
    case ErrorKind::inaccurate:
      return ExitStatus::inaccurate;
    case ErrorKind::other:
    case ErrorKind::cancelled:
      break;
  }
  return ExitStatus::other;
}

/// Runs a program's body, and turns whatever it throws into a message and an exit status.
template <class Body>
int run_program(const char* name, const Body& body) noexcept {
  const auto failure = [&](ExitStatus status, const char* message) {
    std::cerr << name << ": " << message << '\n';
    return static_cast<int>(status);
  };
  try {
    const ExitStatus status = body();
    if (!std::cout.flush()) return failure(ExitStatus::resource, "cannot write to standard output");
    return static_cast<int>(status);
  } catch (const Error& error) {
    return failure(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return failure(ExitStatus::resource, "not enough memory");
  } catch (const std::exception& error) {
    return failure(ExitStatus::other, error.what());
  }
}

}  // namespace cholfact::cli
