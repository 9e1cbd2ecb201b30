#include "cholfact/matrix.hpp"

#include <algorithm>
#include <limits>

#include "algorithms/symmetric_operator.hpp"
#include "support/checks.hpp"
#include "support/float_environment.hpp"

namespace cholfact {
namespace {

std::span<const Scalar> column_of(const DenseMatrix& x, Index column) {
  return std::span(x.values).subspan(Count{column} * x.rows, x.rows);
}

/// That of the norm's leading bit. A power of two can undo it, even if the norm is 0.
int exponent_of(double norm) {
  constexpr int least = std::numeric_limits<double>::min_exponent;
  return norm == 0 ? least : std::max(std::ilogb(norm), least);
}

}  // namespace

DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x) {
  return multiply(a, x, 0);
}

DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x, int threads) {
  const FloatEnvironment environment;
  check_matrix(a, threads);
  check_vectors(x, a.n);
  DenseMatrix y{x.rows, x.columns, std::vector<Scalar>(x.values.size())};
  MatrixOperator matrix(one_process, a, thread_count(threads));
  for (Index column = 0; column < x.columns; ++column) {
    matrix.residual(nullptr, column_of(x, column).data(), y.values.data() + Count{column} * a.n);
  }
  for (Scalar& value : y.values) value = 0 - value;
  return y;
}

double backward_error(const SymmetricMatrix& a, const DenseMatrix& x, const DenseMatrix& b) {
  return backward_error(a, x, b, 0);
}

// The quotient does not change if A, or x, is scaled together with b. Bringing the norms near 1
// keeps every term from overflowing, and those that matter from underflowing.
double backward_error(const SymmetricMatrix& a, const DenseMatrix& x, const DenseMatrix& b,
                      int threads) {
  const FloatEnvironment environment;
  check_matrix(a, threads);
  check_vector_pair(x, b, a.n);
  if (x.columns == 0) return 0;
  MatrixOperator matrix(one_process, a, thread_count(threads));
  std::vector<Scalar> sums(a.n);
  const auto norm_over = [&](int exponent) {
    matrix.sum_magnitudes(std::vector(a.n, std::ldexp(1.0, exponent / 2)).data(), {}, sums);
    return infinity_norm(sums);
  };
  double norm_a = norm_over(0);
  // A row has under 2^32 entries.
  const int headroom = std::isinf(norm_a) ? 32 : 0;
  if (headroom > 0) norm_a = norm_over(headroom);
  if (!std::isfinite(norm_a) || find_non_finite(x.values) >= 0 || find_non_finite(b.values) >= 0) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const int of_a = -exponent_of(norm_a) - headroom;
  norm_a = std::ldexp(norm_a, of_a + headroom);

  double worst = 0;
  for (Index column = 0; column < x.columns; ++column) {
    const double norm_x = infinity_norm(column_of(x, column));
    const double norm_b = infinity_norm(column_of(b, column));
    int of_x = -exponent_of(norm_x);
    if (norm_b > 0) of_x = std::min(of_x, -exponent_of(norm_b) - of_a);
    matrix.residual(column_of(b, column).data(), column_of(x, column).data(), sums.data(),
                    {of_a, of_x});
    const double norm = infinity_norm(sums);
    if (norm == 0) continue;
    worst =
        worse(worst, norm / (norm_a * std::ldexp(norm_x, of_x) + std::ldexp(norm_b, of_a + of_x)));
  }
  return worst;
}

}  // namespace cholfact
