#pragma once

#include "cholfact/files.hpp"
#include "files/matrix_parser.hpp"

namespace cholfact {

/// A real matrix as a file stores it, before it is judged.
struct StoredMatrix : Header {
  StoredMatrix(const Header& header, const Workers& workers)
      : Header(header), entries(rows, columns, entry_count, workers) {}

  Entries entries;
};

/// Folds the entries into the lower triangle and sums duplicates. Refuses a matrix that is not
/// square, not symmetric or, unless the options allow it, without values.
SymmetricMatrix to_symmetric(StoredMatrix& stored, const ReadOptions& options, Workers& workers);

/// Spreads the entries over a dense matrix, which must have n rows.
DenseMatrix to_dense(const StoredMatrix& stored, Index n, Workers& workers);

}  // namespace cholfact
