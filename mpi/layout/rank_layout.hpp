#pragma once

#include <vector>

#include "fronts/share_layout.hpp"

namespace cholfact::mpi {

/// The memory of a rank's cooperative fronts. One arena holds their panels and then their update
/// matrices. Each front uses the scratch first for its extend-add and then for its pipeline.
struct RankLayout {
  explicit RankLayout(const RankPart& part);

  std::vector<ShareLayout> shares;
  Count arena_size = 0;
  Count scratch_size = 0;

  /// Bounds over all of the fronts. Those of the solve are for one column.
  Traffic extend_add;
  Traffic pipeline;
  Traffic routes;
  Traffic sweeps;
  Count sweep_scratch = 0;
  Index strips = 0;
};

}  // namespace cholfact::mpi
