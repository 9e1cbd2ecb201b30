#include "cholfact/matrix.hpp"

#include "algorithms/symmetric_operator.hpp"
#include "support/checks.hpp"

namespace cholfact {
namespace {

std::span<const Scalar> column_of(const DenseMatrix& x, Index column) {
  return std::span(x.values).subspan(Count{column} * x.rows, x.rows);
}

}  // namespace

DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x) {
  check_matrix(a);
  check_vectors(x, a.n);
  DenseMatrix y{x.rows, x.columns, {}};
  y.values.reserve(x.values.size());
  std::vector<Wide> product(a.n);
  for (Index column = 0; column < x.columns; ++column) {
    MatrixOperator(a).multiply(column_of(x, column).data(), product);
    for (const Wide value : product) y.values.push_back(static_cast<Scalar>(value));
  }
  return y;
}

double backward_error(const SymmetricMatrix& a, const DenseMatrix& x, const DenseMatrix& b) {
  check_matrix(a);
  check_vector_pair(x, b, a.n);
  std::vector<Wide> sums(a.n);
  MatrixOperator(a).sum_magnitudes(std::vector<Scalar>(a.n, 1).data(), {}, sums);
  const Wide norm_a = infinity_norm(sums);

  Wide worst = 0;
  for (Index column = 0; column < x.columns; ++column) {
    const auto x_column = column_of(x, column);
    const auto b_column = column_of(b, column);
    MatrixOperator(a).multiply(x_column.data(), sums);
    for (Index i = 0; i < a.n; ++i) sums[i] -= b_column[i];
    const Wide norm = infinity_norm(sums);
    if (norm == 0) continue;
    worst = worse(worst, norm / (norm_a * infinity_norm(x_column) + infinity_norm(b_column)));
  }
  return static_cast<double>(worst);
}

}  // namespace cholfact
