#pragma once

#include <span>
#include <vector>

#include "factor/panel_layout.hpp"
#include "support/values.hpp"

namespace cholfact {

/// How a GPU lays out what a streamed part sends to the host. The host does the same, so that it
/// arrives in place.
struct StreamedLayout {
  struct Root {
    Index front = none;
    /// Of its update matrix on the GPU.
    Count offset = 0;
    Index stride = 0;
  };

  /// They make up whole subtrees.
  Range fronts;
  /// The places count from its first front, and the offsets from its first panel.
  PanelLayout panels;
  /// In increasing order.
  std::vector<Root> roots;
};

/// A GPU that assembles and factors the lower parts of a tree whose factor lies in host memory. The
/// parts are *streamed*: they take turns there. It fails together with its DenseDevice.
class SubtreeDevice {
 public:
  [[nodiscard]] virtual std::span<const StreamedLayout> layouts() const = 0;

  /// Factors a part and fetches its panels, as the factor stores them. Returns the first column of
  /// L with a bad pivot, or `none`.
  virtual Index factor(Index part, const Values& values, void* panels) = 0;

  /// Fetches an update matrix of the part that was factored last.
  virtual void fetch_update(Index part, const StreamedLayout::Root& root, void* destination) = 0;

 protected:
  ~SubtreeDevice() = default;
};

}  // namespace cholfact
