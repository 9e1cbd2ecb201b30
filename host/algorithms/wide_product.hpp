#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "cholfact/matrix.hpp"

// Products with A that judge or correct a solution.
namespace cholfact {

/// Sums over a long row would otherwise carry more rounding than the error being measured, and
/// products of extreme values would overflow.
using Wide = long double;

/// Calls visit(i, j, value) for the entries of both triangles.
template <class Visit>
void for_each_entry(const SymmetricMatrix& a, const Visit& visit) {
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      visit(a.rows[p], j, a.values[p]);
      if (a.rows[p] != j) visit(j, a.rows[p], a.values[p]);
    }
  }
}

inline std::vector<Wide> wide_product(const SymmetricMatrix& a, std::span<const Scalar> x) {
  std::vector<Wide> y(a.n);
  for_each_entry(a, [&](Index i, Index j, Wide value) { y[i] += value * x[j]; });
  return y;
}

/// b - A x.
inline std::vector<Wide> wide_residual(const SymmetricMatrix& a, std::span<const Scalar> x,
                                       std::span<const Scalar> b) {
  std::vector<Wide> residual = wide_product(a, x);
  for (Index i = 0; i < a.n; ++i) residual[i] = b[i] - residual[i];
  return residual;
}

/// The larger of the two, or NaN if either is.
inline Wide worse(Wide a, Wide b) {
  return std::isnan(b) || b > a ? b : a;
}

template <class Vector>
Wide infinity_norm(const Vector& vector) {
  Wide norm = 0;
  for (const Wide value : vector) norm = worse(norm, std::abs(value));
  return norm;
}

/// Of a DenseMatrix, which may be const.
template <class Vectors>
auto column_of(Vectors& x, Index column) {
  return std::span(x.values).subspan(Count{column} * x.rows, x.rows);
}

}  // namespace cholfact
