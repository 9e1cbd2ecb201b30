#pragma once

#include <string>

#include "cholfact/files.hpp"
#include "files/entries.hpp"

namespace cholfact {

/// What a file of any format says of its matrix.
struct Header {
  enum class Symmetry { general, symmetric, skew };

  /// The file's name, for messages.
  std::string name;
  Index rows = 0;
  Index columns = 0;
  Count entry_count = 0;
  Symmetry symmetry = Symmetry::general;
  /// Without values, every entry has the value 0.
  bool has_values = true;
};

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
