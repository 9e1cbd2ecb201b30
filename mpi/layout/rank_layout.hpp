#pragma once

#include <vector>

#include "layout/share_layout.hpp"

namespace cholfact::mpi {

/// The arena of a rank's cooperative fronts. It holds their panels, and then their update matrices.
struct RankLayout {
  explicit RankLayout(const RankPart& part);

  std::vector<ShareLayout> shares;
  Count panels_size = 0;
  Count arena_size = 0;

  /// A pivot whose diagonal entry this rank has.
  struct Pivot {
    Index share = 0;
    Index row = 0;
    Index column = 0;
    /// Whether A stores that entry.
    bool is_stored = false;
  };
  std::vector<Pivot> pivots;
  /// Those entries of L in the arena, and the stored ones of A among the rank's values.
  std::vector<Run> diagonal_of_l;
  std::vector<Run> diagonal_of_a;
};

}  // namespace cholfact::mpi
