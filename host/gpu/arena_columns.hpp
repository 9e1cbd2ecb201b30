#pragma once

#include "factor/panel_store.hpp"
#include "gpu/resident_plan.hpp"

namespace cholfact {

/// Room on the host for some columns of a resident factor, laid out as the arena has them.
class ArenaColumns {
 public:
  /// The columns of one wave, which lie together.
  struct Stretch {
    Count offset;
    Count size;
    Scalar* data;
  };

  /// The plan and the tree must outlive this object.
  ArenaColumns(const ResidentPlan& plan, const AssemblyTree& tree, Range columns);

  [[nodiscard]] std::span<const Stretch> stretches() const { return stretches_; }

  /// Between this room and the same columns, packed.
  void move(Transit transit, Scalar* packed) const;

 private:
  const ResidentPlan& plan_;
  const AssemblyTree& tree_;
  Range columns_;
  /// In the order of the arena.
  std::vector<Stretch> stretches_;
  std::vector<Scalar> room_;
};

}  // namespace cholfact
