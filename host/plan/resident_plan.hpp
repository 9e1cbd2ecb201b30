#pragma once

#include <vector>

#include "accel/accel.h"
#include "plan/panel_layout.hpp"
#include "symbolic/assembly_tree.hpp"

namespace cholfact {

/// The schedule and the memory layout of a factorization that stays on the device.
///
/// A wave is all the fronts at one depth, so siblings run together and an update matrix lives for
/// two waves. Panels fill the arena from its start in the order of their waves. Update matrices
/// borrow the part that is not yet filled: those of even waves lie at the arena's end, and those of
/// odd waves just past the panels that exist when they are last read.
struct ResidentPlan {
  explicit ResidentPlan(const AssemblyTree& tree);

  /// The multiple of scalars at which the blocks of the front start.
  [[nodiscard]] static Index alignment_of(const Supernode& front);

  /// What libaccel is told. It points into this plan and into the tree that the plan was made from.
  [[nodiscard]] accel_tree describe(const AssemblyTree& tree) const;

  [[nodiscard]] Count bytes() const { return bytes_of(fronts, panels.places); }

  std::vector<accel_front> fronts;
  PanelLayout panels;
  Index wave_count = 0;
  Count arena_size = 0;
  /// The part of the arena with the roots' update matrices. It is empty without a boundary.
  Count roots_offset = 0;
  Count roots_size = 0;
};

}  // namespace cholfact
