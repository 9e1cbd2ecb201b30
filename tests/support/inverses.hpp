#pragma once

#include "support/callers_arrays.hpp"
#include "support/problems.hpp"

// Parts of dense results, to compare with those that a solver picks out.
namespace cholfact::test {

inline DenseMatrix identity(Index n) {
  DenseMatrix result{n, n, std::vector<Scalar>(Count{n} * n)};
  for (Count i = 0; i < n; ++i) result.values[i * n + i] = 1;
  return result;
}

inline std::vector<Scalar> diagonal_in(const DenseMatrix& z) {
  std::vector<Scalar> result(z.rows);
  for (Count i = 0; i < z.rows; ++i) result[i] = z.values[i * z.rows + i];
  return result;
}

/// Those in a pattern, whose rows and columns stand for the ones in `order`, if there is one.
inline std::vector<Scalar> entries_in(const DenseMatrix& z, const std::vector<Count>& starts,
                                      const std::vector<Index>& rows,
                                      const std::vector<Index>& order = {}) {
  const auto row_of = [&](Index i) { return Count{order.empty() ? i : order[i]}; };
  std::vector<Scalar> result;
  for (Index j = 0; j < z.rows; ++j) {
    for (Count p = starts[j]; p < starts[j + 1]; ++p)
      result.push_back(z.values[row_of(j) * z.rows + row_of(rows[p])]);
  }
  return result;
}

/// With 0 in a triangle that is passed over.
inline std::vector<Scalar> entries_in(const DenseMatrix& z, CallersMatrix form) {
  const int base = form.format.base;
  for (Index j = 0; j + 1 < std::ssize(form.starts); ++j) {
    for (Count p = form.starts[j] - base; p < form.starts[j + 1] - base; ++p)
      form.values[p] = z.values[Count{form.first_line + j} * z.rows + form.indices[p] - base];
  }
  if (form.format.triangle != Triangle::automatic)
    form.spoil(form.format.triangle == Triangle::lower ? Triangle::upper : Triangle::lower, 0);
  return form.values;
}

inline DenseMatrix rows_in(const DenseMatrix& x, const std::vector<Index>& rows) {
  DenseMatrix result{static_cast<Index>(rows.size()), x.columns, {}};
  for (Count j = 0; j < x.columns; ++j) {
    for (const Index i : rows) result.values.push_back(x.values[j * x.rows + i]);
  }
  return result;
}

/// Of A and a symmetric matrix with these entries in its pattern.
inline double trace_of_product(const SymmetricMatrix& a, const std::vector<Scalar>& entries) {
  long double sum = 0;
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p)
      sum += (a.rows[p] == j ? 1.0L : 2.0L) * a.values[p] * entries[p];
  }
  return static_cast<double>(sum);
}

/// Most columns have one entry. Some have none, and some two, which may be in one row.
inline SparseMatrix random_sparse(Index rows, Index columns) {
  Random random(1);
  SparseMatrix b{rows, columns, {0}, {}, {}};
  for (Index j = 0; j < columns; ++j) {
    for (int k = 0; k < (j % 10 == 9 ? 0 : j % 20 == 5 ? 2 : 1); ++k) {
      b.entry_rows.push_back(k > 0 && j == 5 ? b.entry_rows.back()
                                             : static_cast<Index>(random() % rows));
      b.values.push_back(1.5 - j % 4);
    }
    b.column_start.push_back(std::ssize(b.values));
  }
  return b;
}

inline DenseMatrix as_dense(const SparseMatrix& b) {
  DenseMatrix result{b.rows, b.columns, std::vector<Scalar>(Count{b.rows} * b.columns)};
  for (Count j = 0; j < b.columns; ++j) {
    for (Count p = b.column_start[j]; p < b.column_start[j + 1]; ++p)
      result.values[j * b.rows + b.entry_rows[p]] += b.values[p];
  }
  return result;
}

}  // namespace cholfact::test
