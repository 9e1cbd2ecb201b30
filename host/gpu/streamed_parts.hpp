#pragma once

#include "gpu/accelerator.hpp"
#include "gpu/streamed_plan.hpp"
#include "support/buffer.hpp"

namespace cholfact {

/// The lower parts of a tree that is too large for the GPU. They take turns there: each is
/// assembled and factored as a resident tree, and then sends its panels and its roots' update
/// matrices to the host.
class StreamedParts {
 public:
  /// Plans as much as fits the accelerator's room, which may be nothing. The tree and the
  /// accelerator must outlive this object.
  StreamedParts(const AssemblyTree& tree, Accelerator& gpu);

  [[nodiscard]] std::span<const StreamedLayout> layouts() const { return layouts_; }

  /// Factors a part and fetches its panels. Returns the first column of L with a bad pivot, or
  /// `none`.
  Index factor(Index part, const Values& values, Scalar* panels, ThreadPool& pool);

  /// Fetches an update matrix of the part that was factored last.
  void fetch_update(Index part, const StreamedLayout::Root& root, Scalar* destination);

  /// Its host memory, with an estimate of the tables that libaccel keeps there.
  [[nodiscard]] Count bytes() const;

 private:
  /// Returns whether the GPU took every part.
  bool plan(Count bytes);

  [[nodiscard]] std::span<const Count> entry_sources(Range fronts) const;

  const AssemblyTree& tree_;
  Accelerator& gpu_;
  std::vector<StreamedLayout> layouts_;
  std::vector<Accelerator::Plan> plans_;
  /// One part's values of A, in the order of its entries.
  std::vector<Scalar> values_;
};

}  // namespace cholfact
