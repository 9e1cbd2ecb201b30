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

/// One half of a solve, in place. The vectors are in the order of elimination, with the rows of the
/// tree's boundary last: the forward sweep updates those, and the backward sweep reads them.
void sweep(const HostFactor& factor, Direction direction, View y);

/// Solves A x = b by forward and backward substitution, and throws if b or x is not finite. x may
/// be b. The factor is only read, so several solves may share it.
void substitute(const HostFactor& factor, ConstView b, View x);

}  // namespace cholfact
