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

/// Solves A x = b by forward and backward substitution. x may be b. The factor is only read, so
/// several solves may share it.
void substitute(const HostFactor& factor, ConstView b, View x);

}  // namespace cholfact
