#pragma once

#include <span>
#include <vector>

#include "cholfact/matrix.hpp"
#include "comm/communicator.hpp"

namespace cholfact::mpi {

/// The pattern of the rows that one rank's caller gave.
struct RowsView {
  std::span<const Count> row_start;
  std::span<const Index> columns;
};

/// Where the callers hold the matrix. Rows and values are numbered through the ranks in turn.
struct InputLayout {
  /// For each rank, and one past the last.
  std::vector<Count> first_row;
  std::vector<Count> first_value;
  /// For each entry of the analysed lower triangle, its value's number. Empty if that is the same.
  std::vector<Count> sources;

  /// The layout of a whole matrix on rank 0.
  static InputLayout on_first_rank(const SymmetricMatrix& a, int ranks);
};

struct Input {
  /// These are empty on all ranks but 0.
  SymmetricMatrix pattern;
  InputLayout layout;
  /// The number of this rank's first row.
  Index first_row = 0;
};

/// Collective. Checks every rank's rows, and joins their patterns on rank 0.
Input gather_pattern(const Communicator& communicator, RowsView rows);

}  // namespace cholfact::mpi
