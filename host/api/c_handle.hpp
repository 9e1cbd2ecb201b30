#pragma once

#include <memory>

#include "api/solver_core.hpp"
#include "cholfact/cholfact.h"
#include "support/text.hpp"

/// What the routines of cholfact.h take: a solver of one process or of MPI ranks.
struct cholfact_solver {
  std::unique_ptr<cholfact::SolverCore> core;
  /// That of the pattern which this process gave.
  int base = 0;
};

namespace cholfact::c {

inline void require(bool condition, const char* rule) {
  if (!condition) fail(ErrorKind::bad_input, rule);
}

cholfact_status status_of(ErrorKind kind);

/// Turns the exception that is being handled into a status and this thread's message.
cholfact_status report_failure(int base) noexcept;

/// Checks a caller's options, which may be null, and that there is a place for the solver.
cholfact::Options begin_creation(const cholfact_options* given, cholfact_solver** solver);

template <class Body>
cholfact_status guarded(int base, const Body& body) noexcept {
  try {
    body();
    return CHOLFACT_OK;
  } catch (...) {
    return report_failure(base);
  }
}

}  // namespace cholfact::c
