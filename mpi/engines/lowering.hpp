#pragma once

#include <functional>
#include <vector>

#include "engines/device_lists.hpp"
#include "engines/engine.hpp"

namespace cholfact::mpi {

/// Turns the operations of a schedule into those of libaccel's queue.
struct Lowering {
  [[nodiscard]] std::vector<accel_operation> operator()(const Schedule& schedule,
                                                        const Task& task) const;

  const RankPlan& plan;
  /// In GPU memory. The shift lies after the rank's values.
  const Spaces& spaces;
  /// Finds the update matrix of a root of the rank's subtrees there.
  std::function<Columns<void>(Index)> update_of;
  DeviceLists& lists;
};

}  // namespace cholfact::mpi
