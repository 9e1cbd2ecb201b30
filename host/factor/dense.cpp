#include "factor/dense.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "factor/blas.hpp"
#include "factor/pivots.hpp"

namespace cholfact::dense {
namespace {

constexpr Scalar zero = 0;
constexpr Scalar one = 1;
constexpr Scalar minus_one = -1;

/// Whether an m x n x k product is too small to pay for a call of BLAS.
bool is_small(double m, double n, double k) {
  return m * n * k <= 4096;
}

/// y -= a x, where the items of x lie `step` apart. Four columns at a time spare passes over y.
void subtract_columns(ConstView a, const Scalar* x, Count step, Scalar* __restrict y) {
  Index j = 0;
  for (; j + 4 <= a.columns; j += 4) {
    const std::array<Scalar, 4> s{x[j * step], x[(j + 1) * step], x[(j + 2) * step],
                                  x[(j + 3) * step]};
    for (Index i = 0; i < a.rows; ++i) {
      y[i] -= (a(i, j) * s[0] + a(i, j + 1) * s[1]) + (a(i, j + 2) * s[2] + a(i, j + 3) * s[3]);
    }
  }
  for (; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) y[i] -= a(i, j) * x[j * step];
  }
}

/// Separate partial sums let the compiler use vector instructions.
Scalar dot(const Scalar* x, const Scalar* y, Index size) {
  std::array<Scalar, 4> sums{};
  Index i = 0;
  for (; i + 4 <= size; i += 4) {
    for (Index lane = 0; lane < 4; ++lane) sums[lane] += x[i + lane] * y[i + lane];
  }
  for (; i < size; ++i) sums[0] += x[i] * y[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void divide(Scalar* x, Index size, Scalar divisor) {
  const Scalar reciprocal = 1 / divisor;
  for (Index i = 0; i < size; ++i) x[i] *= reciprocal;
}

/// Column j of c, from row `top` down, loses its part of a b^T.
void subtract_outer_column(ConstView a, ConstView b, View c, Index j, Index top, Output output) {
  if (output == Output::overwrite) std::fill(&c(top, j), c.column(j) + c.rows, zero);
  subtract_columns(a.row_block({top, a.rows}), &b(j, 0), b.stride, &c(top, j));
}

void substitute_forward(ConstView l, Scalar* x) {
  // The many small terms of a row are summed on their own. Taken from x one by one, each would be
  // rounded to the size of x.
  constexpr Index block_size = 256;
  std::array<Scalar, block_size> terms;  // NOLINT(*-member-init): each block clears what it uses
  for (Index first = 0; first < l.rows; first += block_size) {
    const Range rows{first, std::min(first + block_size, l.rows)};
    std::fill_n(terms.begin(), rows.size(), zero);
    subtract_columns(l.block(rows, {0, first}), x, 1, terms.data());
    for (Index j = first; j < rows.end; ++j) {
      x[j] = (x[j] + terms[j - first]) / l(j, j);
      subtract_columns(l.block({j + 1, rows.end}, {j, j + 1}), x + j, 1,
                       terms.data() + (j + 1 - first));
    }
  }
}

void substitute_backward(ConstView l, Scalar* x) {
  for (Index j = l.rows - 1; j >= 0; --j) {
    x[j] = (x[j] - dot(l.column(j) + j + 1, x + j + 1, l.rows - j - 1)) / l(j, j);
  }
}

const char* letter(Transpose transpose) {
  return transpose == Transpose::yes ? "T" : "N";
}

const Scalar* beta(Output output) {
  return output == Output::keep ? &one : &zero;
}

}  // namespace

void cholesky(View a) {
  const Index n = a.rows;
  if (is_small(n, n, n / 6.0)) {
    for (Index j = 0; j < n; ++j) {
      const ConstView done = a.block({0, n}, {0, j});
      subtract_outer_column(done, done, a, j, j, Output::keep);
      if (!is_good_pivot(a(j, j))) return;
      a(j, j) = std::sqrt(a(j, j));
      divide(a.column(j) + j + 1, n - j - 1, a(j, j));
    }
    return;
  }
  int info = 0;
  const SerialBlasCall serial;
  dpotrf_("L", &n, a.data, &a.stride, &info, 1);
  // LAPACK does not say what a failure leaves there.
  if (info > 0) a(info - 1, info - 1) = 0;
}

void solve_right(ConstView l, View b) {
  if (is_small(b.rows, b.columns, b.columns / 2.0)) {
    for (Index j = 0; j < b.columns; ++j) {
      subtract_columns(b.block({0, b.rows}, {0, j}), &l(j, 0), l.stride, b.column(j));
      divide(b.column(j), b.rows, l(j, j));
    }
    return;
  }
  const SerialBlasCall serial;
  dtrsm_("R", "L", "T", "N", &b.rows, &b.columns, &one, l.data, &l.stride, b.data, &b.stride, 1, 1,
         1, 1);
}

void solve_left(ConstView l, Transpose transpose, View b) {
  if (b.columns == 1 || is_small(l.rows, l.columns, b.columns)) {
    const auto substitute = transpose == Transpose::no ? substitute_forward : substitute_backward;
    for (Index j = 0; j < b.columns; ++j) substitute(l, b.column(j));
    return;
  }
  const SerialBlasCall serial;
  dtrsm_("L", "L", letter(transpose), "N", &b.rows, &b.columns, &one, l.data, &l.stride, b.data,
         &b.stride, 1, 1, 1, 1);
}

void subtract_outer(ConstView a, ConstView b, View c, Output output) {
  if (is_small(c.rows, c.columns, a.columns)) {
    for (Index j = 0; j < c.columns; ++j) subtract_outer_column(a, b, c, j, 0, output);
    return;
  }
  const SerialBlasCall serial;
  dgemm_("N", "T", &c.rows, &c.columns, &a.columns, &minus_one, a.data, &a.stride, b.data,
         &b.stride, beta(output), c.data, &c.stride, 1, 1);
}

void subtract_outer_lower(ConstView a, View c, Output output) {
  if (is_small(c.rows, c.columns / 2.0, a.columns)) {
    for (Index j = 0; j < c.columns; ++j) subtract_outer_column(a, a, c, j, j, output);
    return;
  }
  const SerialBlasCall serial;
  dsyrk_("L", "N", &c.rows, &a.columns, &minus_one, a.data, &a.stride, beta(output), c.data,
         &c.stride, 1, 1);
}

void subtract_product(ConstView a, Transpose transpose, ConstView b, View c) {
  if (is_small(a.rows, a.columns, b.columns)) {
    for (Index j = 0; j < c.columns; ++j) {
      if (transpose == Transpose::no) {
        subtract_columns(a, b.column(j), 1, c.column(j));
      } else {
        for (Index i = 0; i < c.rows; ++i) c(i, j) -= dot(a.column(i), b.column(j), a.rows);
      }
    }
    return;
  }
  const SerialBlasCall serial;
  // GEMM packs its operands, which a single vector never pays for.
  if (b.columns == 1) {
    const int step = 1;
    dgemv_(letter(transpose), &a.rows, &a.columns, &minus_one, a.data, &a.stride, b.data, &step,
           &one, c.data, &step, 1);
    return;
  }
  dgemm_(letter(transpose), "N", &c.rows, &c.columns, &b.rows, &minus_one, a.data, &a.stride,
         b.data, &b.stride, &one, c.data, &c.stride, 1, 1);
}

}  // namespace cholfact::dense
