#pragma once

#include <gtest/gtest.h>

#include <string>

#include "cholfact/cholfact.hpp"
#include "support/problems.hpp"
#include "support/reference.hpp"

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

/// Whether L has exactly the pattern of the factor of P A P^T, in order, and its values.
inline testing::AssertionResult is_factor_of(const TriangularMatrix& l, const SymmetricMatrix& a,
                                             const Permutation& order) {
  const Square pattern = reference_pattern(a, order);
  Square values(a.n, std::vector<Scalar>(a.n));
  TriangularMatrix expected{a.n, {0}, {}, {}};
  for (Index j = 0; j < a.n; ++j) {
    for (Index i = j; i < a.n; ++i) {
      if (pattern[i][j] != 0) expected.rows.push_back(i);
    }
    expected.column_start.push_back(std::ssize(expected.rows));
  }
  if (l.n != a.n || l.column_start != expected.column_start || l.rows != expected.rows) {
    return testing::AssertionFailure() << "the pattern differs";
  }
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = l.column_start[j]; p < l.column_start[j + 1]; ++p) {
      values[l.rows[p]][j] = l.values.at(p);
    }
  }
  const double error = relative_difference(values, reference_cholesky(to_square(a, order)));
  if (error <= 1e-13) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the values differ by " << error;
}

inline Solver factored(const SymmetricMatrix& a, const Options& options) {
  Solver solver(options);
  solver.analyse(a);
  solver.factorize(a.values);
  return solver;
}

}  // namespace cholfact::test
