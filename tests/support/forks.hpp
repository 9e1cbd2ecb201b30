#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "support/processes.hpp"

namespace cholfact::test {

/// ThreadSanitizer cannot follow threads that start after a fork. AddressSanitizer's allocator may
/// stay locked in the child, if another thread was in it.
inline bool has_sanitizer(const char* symbol) {
  return dlsym(RTLD_DEFAULT, symbol) != nullptr;
}

/// Runs the body in the child of a fork. Returns whether that ended in time, without throwing and
/// with its expectations met.
template <class Body>
testing::AssertionResult holds_in_child(const Body& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool has_thrown = attempt(body) != nullptr;
    std::fflush(nullptr);
    _exit(has_thrown ? 2 : testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child's status is " << status;
}

}  // namespace cholfact::test
