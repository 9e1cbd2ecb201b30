#include "cholfact/matrix.hpp"

#include "algorithms/wide_product.hpp"
#include "support/checks.hpp"

namespace cholfact {

DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x) {
  check_matrix(a);
  check_vectors(x, a.n);
  DenseMatrix y{x.rows, x.columns, {}};
  y.values.reserve(x.values.size());
  for (Index column = 0; column < x.columns; ++column) {
    for (const Wide value : wide_product(a, column_of(x, column))) {
      y.values.push_back(static_cast<Scalar>(value));
    }
  }
  return y;
}

double backward_error(const SymmetricMatrix& a, const DenseMatrix& x, const DenseMatrix& b) {
  check_matrix(a);
  check_vector_pair(x, b, a.n);
  std::vector<Wide> row_sums(a.n);
  for_each_entry(a, [&](Index i, Index /*j*/, Wide value) { row_sums[i] += std::abs(value); });
  const Wide norm_a = infinity_norm(row_sums);

  Wide worst = 0;
  for (Index column = 0; column < x.columns; ++column) {
    const auto x_column = column_of(x, column);
    const auto b_column = column_of(b, column);
    const Wide norm = infinity_norm(wide_residual(a, x_column, b_column));
    if (norm == 0) continue;
    worst = worse(worst, norm / (norm_a * infinity_norm(x_column) + infinity_norm(b_column)));
  }
  return static_cast<double>(worst);
}

}  // namespace cholfact
