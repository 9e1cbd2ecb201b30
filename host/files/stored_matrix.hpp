#pragma once

#include "cholfact/files.hpp"
#include "files/matrix_parser.hpp"

namespace cholfact {

/// A real matrix as a file stores it, before it is judged.
struct StoredMatrix : Header {
  StoredMatrix(const Header& header, const Workers& workers)
      : Header(header), entries(rows, columns, entry_count, workers) {}

  [[noreturn]] void refuse_overflow(Count row, Count column) const {
    refuse("the duplicates of (", row + base, ", ", column + base, ") sum to an infinite value");
  }

  Entries entries;
};

/// Above this order, a file with fewer entries than rows is refused before memory is taken for it.
constexpr Index largest_hollow_order = 1 << 22;

/// Refuses a matrix that is not square, is skew or, unless the options allow it, has no values.
void check_matrix_header(const Header& header, const ReadOptions& options);

/// Folds such a matrix into its lower triangle and sums duplicates. Refuses it if it is not
/// symmetric.
SymmetricMatrix to_symmetric(StoredMatrix& stored, const ReadOptions& options, Workers& workers);

/// Spreads a file's entries over a dense matrix.
DenseMatrix to_dense(const StoredMatrix& stored, Workers& workers);

}  // namespace cholfact
