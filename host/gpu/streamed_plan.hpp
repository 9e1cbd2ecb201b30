#pragma once

#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/panel_layout.hpp"

namespace cholfact {

/// Chooses the parts of a tree that a GPU with this many bytes factors one after another. Each is a
/// run of fronts that make up whole subtrees, as many and as large as fit, with at least
/// `least_flops` in all.
std::vector<Range> choose_streamed(const AssemblyTree& tree, Count bytes, double least_flops);

/// How the GPU lays out what such a part sends to the host. The host does the same, so that it
/// arrives in place.
struct StreamedLayout {
  struct Root {
    Index front = none;
    /// Of its update matrix on the GPU.
    Count offset = 0;
    Index stride = 0;
  };

  Range fronts;
  /// The places count from its first front, and the offsets from its first panel.
  PanelLayout panels;
  /// In increasing order.
  std::vector<Root> roots;
};

}  // namespace cholfact
