#include "layout/load.hpp"

#include "comm/archive.hpp"
#include "cpu/solve_plan.hpp"

namespace cholfact::mpi {

/// An entry takes two flops from each pivot to its left, and a panel's entry one more to be scaled.
/// Over a whole front that is the sum of its squared column counts.
double flops_of(const Share& share, const ShareLayout& layout) {
  if (share.is_kept) return 0;
  double flops = 0;
  for (Index j = 0; j < layout.column_count(); ++j) {
    const double pivots = std::min(share.columns[j], share.pivots.end) - share.pivots.begin;
    flops +=
        (layout.row_count() - layout.top[j]) * (2 * pivots + (j < share.pivot_columns() ? 1 : 0));
  }
  return flops;
}

RankLoad load_of(const RankPlan& plan, Index vectors, Memory memory) {
  const RankPart& part = plan.part;
  const ScheduleTotals values = plan.totals(Phase::values);
  const ScheduleTotals fronts = plan.totals(Phase::fronts, [](Index) { return Arithmetic::simd; });
  RankLoad load{.flops = total_flops(part.subforest.tree.fronts),
                .predicted_bytes = archived_size(part) + values.bytes + fronts.bytes,
                .bytes_sent = fronts.bytes_sent};
  for (std::size_t s = 0; s < part.shares.size(); ++s) {
    load.flops += flops_of(part.shares[s], plan.layout.shares[s]);
    load.predicted_bytes += plan.layout.shares[s].bytes();
  }
  // Beside a GPU, the host may hold a mirror of the wire.
  Count scalars = std::max(values.wire_size, fronts.wire_size);
  if (memory == Memory::host) {
    scalars += plan.arena_size() + fronts.operand_size + part.value_count +
               (part.vector_rows + plan.totals(Phase::vectors_in).wire_size) *
                   std::min(vectors, columns_per_pass);
  }
  load.predicted_bytes += scalars * scalar_bytes;
  return load;
}

}  // namespace cholfact::mpi
