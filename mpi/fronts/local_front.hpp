#pragma once

#include "fronts/share_layout.hpp"

namespace cholfact::mpi {

/// A rank's share of a cooperative front, with its numbers.
struct LocalFront {
  const Share& share;
  const ShareLayout& layout;
  Scalar* arena;

  [[nodiscard]] View view(Range rows, Range columns) const {
    return layout.view(arena, rows, columns);
  }

  /// The front is factored and solved a block of pivots at a time.
  [[nodiscard]] Index block_count() const { return share.grid.block_count(share.pivots); }

  struct Block {
    /// The owner of its diagonal block.
    Place owner;
    Index width = 0;
    /// Its local rows and columns. Where the rank has none, the empty range is at their place.
    Range rows;
    Range columns;

    [[nodiscard]] bool has_diagonal() const { return rows.size() > 0 && columns.size() > 0; }
  };

  [[nodiscard]] Block block(Index number) const {
    const Range pivots = share.grid.block(share.pivots, number);
    return {{share.grid.row_of(pivots.begin), share.grid.column_of(pivots.begin)},
            pivots.size(),
            find_within(share.rows, pivots),
            find_within(share.columns, pivots)};
  }

  /// Calls visit(row, value) for the pivots' diagonal entries on this rank. The rows are local.
  template <class Visit>
  void for_each_on_diagonal(const Visit& visit) const {
    for (Index k = 0; !share.rows.empty() && k < block_count(); ++k) {
      const Block own = block(k);
      if (!own.has_diagonal()) continue;
      const View diagonal = view(own.rows, own.columns);
      for (Index j = 0; j < own.width; ++j) visit(own.rows.begin + j, diagonal(j, j));
    }
  }
};

}  // namespace cholfact::mpi
