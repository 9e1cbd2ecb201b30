#pragma once

#include <string>
#include <vector>

#include "cholfact/files.hpp"

namespace cholfact {

/// A real matrix as a file of any format stores it, before it is judged.
struct StoredMatrix {
  enum class Symmetry { general, symmetric, skew };
  struct Entry {
    Index row;
    Index column;
    Scalar value;
  };

  /// The file's name, for messages.
  std::string name;
  Index rows = 0;
  Index columns = 0;
  Symmetry symmetry = Symmetry::general;
  /// Without values, every entry has the value 0.
  bool has_values = true;
  std::vector<Entry> entries;
};

/// Folds the entries into the lower triangle and sums duplicates. Refuses a matrix that is not
/// square, not symmetric or, unless the options allow it, without values.
SymmetricMatrix to_symmetric(StoredMatrix stored, const ReadOptions& options);

/// Spreads the entries over a dense matrix, which must have n rows.
DenseMatrix to_dense(const StoredMatrix& stored, Index n);

}  // namespace cholfact
