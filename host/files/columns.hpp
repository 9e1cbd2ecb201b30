#pragma once

#include "cholfact/files.hpp"
#include "files/table.hpp"

namespace cholfact {

/// Reads right-hand sides of n rows from a table: columns, perhaps after indices, or one vector
/// that runs along the lines. Table describes `comments`.
DenseMatrix read_columns(LineReader& reader, Index n, std::string_view comments, const Warn& warn);

/// Whole numbers of at most n, however the lines divide them.
struct RowTable {
  RowTable(LineReader& reader, Index n);

  /// Drops a first line that gives the shape of the n others, and returns whether n remain.
  bool drop_shape(Count n);

  /// Up to n + 2 of them are kept, and all are counted.
  std::vector<Index> items;
  Count count = 0;
  /// Those of the first line.
  std::vector<Scalar> first;
  std::string heading_note;
};

}  // namespace cholfact
