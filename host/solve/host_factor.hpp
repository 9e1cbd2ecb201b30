#pragma once

#include "plan/panel_layout.hpp"
#include "symbolic/assembly_tree.hpp"

namespace cholfact {

/// A factor in host memory.
struct HostFactor {
  const AssemblyTree* tree;
  const PanelLayout* layout;
  Scalar* panels;
};

enum class Direction { forward, backward };

}  // namespace cholfact
