#include "layout/rank_layout.hpp"

#include <algorithm>

#include "support/free_space.hpp"

namespace cholfact::mpi {
namespace {

/// For each share, those whose update matrices are no longer needed once it is done.
std::vector<std::vector<Index>> expiring_updates(const std::vector<Share>& shares) {
  const auto count = static_cast<Index>(shares.size());
  std::vector<Index> last_reader = identity_permutation(count);
  for (Index s = 0; s < count; ++s) {
    for (const auto* pieces : {&shares[s].sent, &shares[s].kept}) {
      for (const Piece& piece : *pieces) {
        if (!piece.child.individual) last_reader[piece.child.number] = s;
      }
    }
  }
  std::vector<std::vector<Index>> expiring(count);
  for (Index s = 0; s < count; ++s) expiring[last_reader[s]].push_back(s);
  return expiring;
}

void list_pivots(const RankPart& part, Index s, RankLayout& layout) {
  const Share& share = part.shares[s];
  for (Index j = 0; j < share.pivot_columns(); ++j) {
    const Index i = layout.shares[s].diagonal_rows[j];
    if (i == none) continue;
    layout.pivots.push_back({s, i, j});
    layout.diagonal_of_l.push_back({layout.shares[s].origin(j) + i, 1});
    for (Count p = share.entry_start[j]; p < share.entry_start[j + 1]; ++p) {
      if (share.entry_rows[p] != i) continue;
      layout.pivots.back().is_stored = true;
      layout.diagonal_of_a.push_back({share.entry_sources[p], 1});
    }
  }
}

}  // namespace

RankLayout::RankLayout(const RankPart& part) {
  for (const Share& share : part.shares) panels_size += shares.emplace_back(share).panel_size;

  const std::vector<std::vector<Index>> expiring = expiring_updates(part.shares);
  FreeSpace space(panels_size);
  Count panel_offset = 0;
  for (Index s = 0; s < std::ssize(shares); ++s) {
    shares[s].place(panel_offset, space.take(shares[s].update_size));
    panel_offset += shares[s].panel_size;
    for (const Index old : expiring[s])
      space.release(shares[old].update_offset, shares[old].update_size);
    if (!part.shares[s].is_kept) list_pivots(part, s, *this);
  }
  arena_size = space.extent();
}

}  // namespace cholfact::mpi
