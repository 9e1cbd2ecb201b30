#pragma once

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/panel_layout.hpp"

namespace cholfact {

/// A factor in host memory.
struct HostFactor {
  const AssemblyTree* tree;
  const PanelLayout* layout;
  Scalar* panels;
};

enum class Direction { forward, backward };

}  // namespace cholfact
