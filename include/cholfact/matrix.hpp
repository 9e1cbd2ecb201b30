#pragma once

#include <vector>

#include "cholfact/types.hpp"

namespace cholfact {

/// The lower triangle of a sparse symmetric matrix, in compressed columns.
struct SymmetricMatrix {
  Index n = 0;
  /// Column j owns entries column_start[j] up to, but without, column_start[j + 1].
  std::vector<Count> column_start{0};
  /// Strictly increasing within a column, and on or below the diagonal.
  std::vector<Index> rows;
  /// One for each of `rows`, or none for a bare pattern.
  std::vector<Scalar> values;
};

/// A lower triangular matrix in compressed columns. Rows increase within a column, so its diagonal
/// entry comes first.
struct TriangularMatrix {
  Index n = 0;
  std::vector<Count> column_start{0};
  std::vector<Index> rows;
  std::vector<Scalar> values;
};

/// Any matrix in compressed columns, counted from 0.
struct SparseMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<Count> column_start{0};
  std::vector<Index> entry_rows;
  std::vector<Scalar> values;
};

/// A dense matrix, stored column after column.
struct DenseMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<Scalar> values;
};

/// Returns A x.
CHOLFACT_API DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x);

/// Returns |b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst column.
/// It is NaN if any operand holds a NaN.
CHOLFACT_API double backward_error(const SymmetricMatrix& a, const DenseMatrix& x,
                                   const DenseMatrix& b);

/// The same two on at most this many threads, as Options::threads counts them.
CHOLFACT_API DenseMatrix multiply(const SymmetricMatrix& a, const DenseMatrix& x, int threads);
CHOLFACT_API double backward_error(const SymmetricMatrix& a, const DenseMatrix& x,
                                   const DenseMatrix& b, int threads);

}  // namespace cholfact
