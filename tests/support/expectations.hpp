#pragma once

#include <gtest/gtest.h>

#include <string>

#include "cholfact/cholfact.hpp"
#include "support/problems.hpp"

namespace cholfact::test {

/// Whether the call throws an Error of this kind whose message holds `words`.
template <class Call>
testing::AssertionResult fails_with(ErrorKind kind, const std::string& words, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "the error is of kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Whether the solver's factor solves systems with A to the promised backward error.
inline testing::AssertionResult solves(const Solver& solver, const SymmetricMatrix& a,
                                       Index columns = 1) {
  const DenseMatrix b = random_vectors(a.n, columns);
  const double error = backward_error(a, solver.solve(b), b);
  if (error <= 1e-14) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the backward error is " << error;
}

inline Solver factored(const SymmetricMatrix& a, const Options& options) {
  Solver solver(options);
  solver.analyse(a);
  solver.factorize(a.values);
  return solver;
}

}  // namespace cholfact::test
