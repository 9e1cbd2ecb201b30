#include "cholfact/matrix.hpp"

#include <algorithm>
#include <cmath>

#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

// Sums over a long row would otherwise carry more rounding than the error being measured, and
// products of extreme values would overflow.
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

std::vector<Wide> product(const SymmetricMatrix& a, std::span<const Scalar> x) {
  std::vector<Wide> y(a.n);
  for_each_entry(a, [&](Index i, Index j, Wide value) { y[i] += value * x[j]; });
  return y;
}

/// The larger of the two, or NaN if either is.
Wide worse(Wide a, Wide b) {
  return std::isnan(b) || b > a ? b : a;
}

template <class Vector>
Wide infinity_norm(const Vector& vector) {
  Wide norm = 0;
  for (const Wide value : vector) norm = worse(norm, std::abs(value));
  return norm;
}

std::span<const Scalar> column_of(const DenseMatrix& x, Index column) {
  return std::span(x.values).subspan(Count{column} * x.rows, x.rows);
}

}  // namespace

DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x) {
  check_matrix(a);
  check_vectors(x, a.n);
  DenseMatrix y{x.rows, x.columns, {}};
  y.values.reserve(x.values.size());
  for (Index column = 0; column < x.columns; ++column) {
    for (const Wide value : product(a, column_of(x, column))) {
      y.values.push_back(static_cast<Scalar>(value));
    }
  }
  return y;
}

double backward_error(const SymmetricMatrix& a, const DenseMatrix& x, const DenseMatrix& b) {
  check_matrix(a);
  check_vectors(x, a.n);
  check_vectors(b, a.n);
  if (x.columns != b.columns) {
    fail(ErrorKind::bad_input, "x has ", x.columns, " columns but b has ", b.columns);
  }
  std::vector<Wide> row_sums(a.n);
  for_each_entry(a, [&](Index i, Index /*j*/, Wide value) { row_sums[i] += std::abs(value); });
  const Wide norm_a = infinity_norm(row_sums);

  Wide worst = 0;
  for (Index column = 0; column < x.columns; ++column) {
    const auto x_column = column_of(x, column);
    const auto b_column = column_of(b, column);
    std::vector<Wide> residual = product(a, x_column);
    for (Index i = 0; i < a.n; ++i) residual[i] -= b_column[i];
    const Wide norm = infinity_norm(residual);
    if (norm == 0) continue;
    worst = worse(worst, norm / (norm_a * infinity_norm(x_column) + infinity_norm(b_column)));
  }
  return static_cast<double>(worst);
}

}  // namespace cholfact
