#pragma once

#include <vector>

#include "cholfact/matrix.hpp"
#include "files/line_reader.hpp"

// Plain columns of numbers, as scripts and spreadsheets save them: separated by blanks, commas or
// semicolons, perhaps in quotes, below any title and header lines.
namespace cholfact {

/// Reads n rows of right-hand sides, or one row of n values. Decimal commas are taken where they
/// cannot be anything else.
DenseMatrix read_table_of_vectors(LineReader& reader, Index n);

/// Whole numbers of at most n, however the lines divide them.
struct RowTable {
  RowTable(LineReader& reader, Index n);

  /// Up to n + 2 of them are kept, and all are counted.
  std::vector<Index> items;
  Count count = 0;
  /// Those of the first line.
  std::vector<Scalar> first;
  std::string heading_note;
};

/// Reads exactly n of those.
std::vector<Index> read_table_of_rows(LineReader& reader, Index n);

}  // namespace cholfact
