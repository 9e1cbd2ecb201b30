#pragma once

#include <vector>

#include "accel/accel.h"
#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/panel_layout.hpp"
#include "factor/storage.hpp"

namespace cholfact {

/// A GPU's thread block waits for memory several times in each front, however small that is. And a
/// GPU's arithmetic is cheaper beside its memory traffic. Measured on an H100.
constexpr FrontCosts gpu_costs{60000, 150, 100};

/// The schedule and the memory layout of a factorization on the device.
///
/// A wave is all the fronts at one depth, so siblings run together and an update matrix lives for
/// two waves. Panels fill the arena from its start in the order of their waves. Update matrices
/// borrow the part that is not yet filled, and are packed, but for the roots'.
struct ResidentPlan {
  enum class Kind {
    /// The factor stays on the device, with its panels packed.
    lasting,
    /// The panels go to the host, where they can be used as they lie.
    transient
  };

  /// Sizes and offsets count the entries of that storage.
  explicit ResidentPlan(const AssemblyTree& tree, Kind kind = Kind::lasting,
                        Storage storage = Storage::doubles);

  /// The multiple of scalars at which the blocks of the front start.
  [[nodiscard]] static Index alignment_of(const Supernode& front);

  /// Whether the front gets no update matrix.
  [[nodiscard]] static bool folds(const AssemblyTree& tree, Index f);

  /// The scalars that a front's panel and its update matrix take.
  [[nodiscard]] Count panel_size(const accel_front& front) const;
  [[nodiscard]] static Count update_size(const accel_front& front);

  /// Where what is stored of a panel's column starts in the arena.
  [[nodiscard]] Count column_start(Index f, Index j) const;

  /// What libaccel is told. It points into this plan and into the tree that the plan was made from.
  [[nodiscard]] accel_tree describe(const AssemblyTree& tree, int form = ACCEL_UNSIGNED) const;

  /// Where the panels of a transient plan lie.
  [[nodiscard]] PanelLayout transient_layout() const;

  [[nodiscard]] Count bytes() const { return bytes_of(fronts, order); }

  Kind kind;
  std::vector<accel_front> fronts;
  /// The fronts by wave, as their panels lie.
  std::vector<Index> order;
  Index wave_count = 0;
  Count panels_size = 0;
  Count arena_size = 0;
  /// The part of the arena with the roots' update matrices. It is empty without a boundary.
  Count roots_offset = 0;
  Count roots_size = 0;
};

}  // namespace cholfact
