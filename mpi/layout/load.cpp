#include "layout/load.hpp"

#include "comm/archive.hpp"

namespace cholfact::mpi {
namespace {

/// A diagonal block goes to the rest of its grid column. An entry under it goes to the rest of its
/// grid row, and to the other rows of one grid column.
Count scalars_sent(const Share& share) {
  Count scalars = 0;
  for (const Piece& piece : share.sent) scalars += piece.size;
  const Count other_rows = std::ssize(share.grid_rows) - 1;
  const Count other_columns = std::ssize(share.grid_columns) - 1;
  for (Index j = 0; j < share.pivot_columns();) {
    const Range block = share.grid.block({share.columns[j], share.pivots.end}, 0);
    const Range diagonal = find_within(share.rows, block);
    const Count below = std::ssize(share.rows) - diagonal.end;
    scalars += block.size() * (diagonal.size() * other_rows + below * (other_rows + other_columns));
    j += block.size();
  }
  return scalars;
}

}  // namespace

/// An entry takes two flops from each pivot to its left, and a panel's entry one more to be scaled.
/// Over a whole front that is the sum of its squared column counts.
double flops_of(const Share& share, const ShareLayout& layout) {
  double flops = 0;
  for (Index j = 0; j < layout.column_count(); ++j) {
    const double pivots = std::min(share.columns[j], share.pivots.end) - share.pivots.begin;
    flops +=
        (layout.row_count() - layout.top[j]) * (2 * pivots + (j < share.pivot_columns() ? 1 : 0));
  }
  return flops;
}

RankLoad load_of(const RankPart& part, const RankLayout& layout) {
  const Count scalars = layout.arena_size + layout.scratch_size + part.value_count +
                        part.vector_rows + layout.sweep_scratch;
  RankLoad load{.flops = total_flops(part.subforest.tree.fronts),
                .predicted_bytes = archived_size(part) + part.values.traffic().bytes +
                                   layout.routes.bytes + scalars * scalar_bytes};
  for (std::size_t s = 0; s < part.shares.size(); ++s) {
    load.flops += flops_of(part.shares[s], layout.shares[s]);
    load.predicted_bytes += layout.shares[s].bytes();
    load.bytes_sent += scalars_sent(part.shares[s]) * scalar_bytes;
  }
  return load;
}

}  // namespace cholfact::mpi
