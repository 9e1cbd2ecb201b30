#include "layout/rank_layout.hpp"

#include <algorithm>

#include "fronts/extend_add.hpp"
#include "fronts/pipeline.hpp"
#include "fronts/sweep.hpp"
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

}  // namespace

RankLayout::RankLayout(const RankPart& part) : routes(part.vectors.traffic()) {
  routes.cover(part.ordered_vectors.traffic());
  Count panels_size = 0;
  for (const Share& share : part.shares) {
    panels_size += shares.emplace_back(share).panel_size;
    strips = std::max(strips, static_cast<Index>(shares.back().strips.size()));
    extend_add.cover(extend_add_traffic(share));
    pipeline.cover(Pipeline::traffic(share));
    routes.cover(share.from_children.traffic());
    sweeps.cover(Sweeper::traffic(share));
    scratch_size = std::max(scratch_size, Pipeline::scratch_size(share));
    sweep_scratch = std::max(sweep_scratch, Sweeper::scratch_size(share));
  }

  const std::vector<std::vector<Index>> expiring = expiring_updates(part.shares);
  FreeSpace updates(0);
  std::vector<Count> update_offsets;
  Count panel_offset = 0;
  for (Index s = 0; s < std::ssize(shares); ++s) {
    update_offsets.push_back(updates.take(shares[s].update_size));
    shares[s].place(panel_offset, panels_size + update_offsets[s]);
    panel_offset += shares[s].panel_size;
    for (const Index old : expiring[s])
      updates.release(update_offsets[old], shares[old].update_size);
  }
  arena_size = panels_size + updates.extent();
  scratch_size = std::max(scratch_size, extend_add.bytes / scalar_bytes);
}

}  // namespace cholfact::mpi
