#pragma once

#include "factor/host_panels.hpp"
#include "support/buffer.hpp"

namespace cholfact {

/// A copy of any factor's panels in host memory, laid out as the CPU's own. Factor::move_panels
/// fills it.
class PanelCopy final : public PanelStore {
 public:
  /// The tree must outlive this object. `purpose` is for the message if memory is short.
  PanelCopy(const AssemblyTree& tree, const char* purpose);

  [[nodiscard]] HostPanels panels() const { return {&tree_, &layout_, storage_.data()}; }

  [[nodiscard]] const AssemblyTree& tree() override { return tree_; }
  void pass(Index piece, Scalar* packed) override {
    panels().move_columns(Transit::in, pieces()[piece].columns, packed);
  }

 private:
  const AssemblyTree& tree_;
  PanelLayout layout_;
  Buffer storage_;
};

}  // namespace cholfact
