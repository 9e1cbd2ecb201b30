#pragma once

#include "factor/subtree_device.hpp"
#include "gpu/connection.hpp"

namespace cholfact {

/// The lower parts of a tree that is too large for the GPU. They take turns there: each is
/// assembled and factored as a resident tree, and then sends its panels and its roots' update
/// matrices to the host. It holds no factor, so the factors of one analysis share it, in turns.
class StreamedParts final : public SubtreeDevice {
 public:
  /// Plans as much as fits in `room` bytes, which may be nothing. A part has at least
  /// `least_flops`. The tree and the connection must outlive this object. The form is that of an
  /// accel_tree without rows.
  StreamedParts(const AssemblyTree& tree, Connection& connection, Count room, double least_flops,
                int form);

  [[nodiscard]] std::span<const StreamedLayout> layouts() const override { return layouts_; }
  Index factor(Index part, const Values& values, void* panels) override;
  void fetch_update(Index part, const StreamedLayout::Root& root, void* destination) override;

  /// Its host memory, with an estimate of the tables that libaccel keeps there.
  [[nodiscard]] Count bytes() const;

 private:
  /// Throws Declined unless the GPU takes every part.
  void plan(std::span<const Range> parts);

  [[nodiscard]] std::span<const Count> entry_sources(Range fronts) const;

  const AssemblyTree& tree_;
  Connection& connection_;
  std::vector<StreamedLayout> layouts_;
  std::vector<AccelPlan> plans_;
  /// One part's values of A, in the order of its entries.
  std::vector<Scalar> values_;
  int form_;
  Storage storage_;
  /// Its guides or its scales, by column.
  std::vector<Scalar> by_column_;
  /// For floats: the rows of each part's boundary.
  std::vector<std::vector<Index>> boundaries_;
};

}  // namespace cholfact
