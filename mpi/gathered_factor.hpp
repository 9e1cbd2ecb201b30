#pragma once

#include "algorithms/analysed_pattern.hpp"
#include "factor/host_panels.hpp"
#include "support/buffer.hpp"

namespace cholfact::mpi {

/// A copy of a factor that is spread over ranks, with a whole tree, on the leader. The others get
/// null. The tree's values are the pattern's `entries`, one rank's after another's.
class GatheredFactor final : private PanelStore {
 public:
  /// Collective.
  static std::unique_ptr<GatheredFactor> of(const Processes& processes,
                                            const AnalysedPattern& pattern, Factor& factor,
                                            int threads);

  /// With room for its panels.
  explicit GatheredFactor(AssemblyTree tree);

  [[nodiscard]] const AssemblyTree& tree() override { return tree_; }
  [[nodiscard]] HostPanels panels() const { return {&tree_, &layout_, storage_.data()}; }

 private:
  void pass(Index piece, Scalar* packed) override {
    panels().move_columns(Transit::in, pieces()[piece].columns, packed);
  }

  AssemblyTree tree_;
  PanelLayout layout_;
  Buffer storage_;
};

}  // namespace cholfact::mpi
