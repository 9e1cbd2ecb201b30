#pragma once

#include <array>
#include <cmath>
#include <numeric>

#include "support/processes.hpp"
#include "support/view.hpp"

// Gram-Schmidt on vectors whose rows are spread over the processes. Both are collective.
namespace cholfact {

constexpr Index most_orthogonal = 64;
using Coefficients = std::array<double, most_orthogonal>;

/// Takes from v its parts along the orthonormal columns of q, and returns their sizes. Twice is
/// enough: L. Giraud, J. Langou and M. Rozloznik, Comput. Math. Appl. 50 (2005).
inline Coefficients orthogonalize(const Processes& processes, ConstView q, Scalar* v) {
  Coefficients sums{};
  for (int pass = 0; pass < 2 && q.columns > 0; ++pass) {
    Coefficients parts{};
    for (Index k = 0; k < q.columns; ++k)
      parts.at(k) = std::transform_reduce(v, v + q.rows, q.column(k), 0.0);
    processes.add_up(std::span(parts).first(q.columns));
    for (Index k = 0; k < q.columns; ++k) {
      const double part = parts.at(k);
      for (Index i = 0; i < q.rows; ++i) v[i] -= part * q(i, k);
      sums.at(k) += part;
    }
  }
  return sums;
}

/// Returns the length that v had. One of 0 stays 0.
inline double normalize(const Processes& processes, std::span<Scalar> v) {
  double largest = 0;
  for (const Scalar value : v) largest = std::max(largest, std::abs(value));
  processes.keep_largest({&largest, 1});
  if (largest == 0) return 0;
  double squares = 0;
  for (const Scalar value : v) squares += (value / largest) * (value / largest);
  processes.add_up({&squares, 1});
  const double length = largest * std::sqrt(squares);
  for (Scalar& value : v) value /= length;
  return length;
}

}  // namespace cholfact
