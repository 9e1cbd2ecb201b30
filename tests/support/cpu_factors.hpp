#pragma once

#include "cpu/cpu_factor.hpp"

// For tests that use a CpuFactor without a solver.
namespace cholfact::test {

/// Factors with a meter that nobody hears.
inline Pivots factor_unheard(Factor& factor, const Values& values) {
  Meter meter;
  return factor.factor(values, meter);
}

inline std::vector<Scalar> solved(CpuFactor& factor, DenseMatrix b) {
  const Vectors x{b.values.data(), b.rows, b.columns};
  factor.substitute(x, x);
  return b.values;
}

}  // namespace cholfact::test
