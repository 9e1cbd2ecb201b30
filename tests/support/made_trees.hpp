#pragma once

#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"

namespace cholfact::test {

struct MadeTree {
  SymmetricMatrix a;
  AssemblyTree tree;
};

/// A matrix whose assembly tree has exactly these fronts, for sending chosen sizes to a kernel.
/// Give each front's width, below and parent, children first. A front's rows are a seeded random
/// choice among its parent's, and A stores a part of each panel.
MadeTree make_tree(std::vector<Supernode> fronts, unsigned seed = 1);

/// A front of this size with three children, under a root.
MadeTree make_tree_around(Index width, Index below);

/// Two roots, the first of this size, that share rows of a boundary. A has the boundary's rows too,
/// and the tree reads the values of the other columns.
MadeTree make_open_tree(Index width, Index below);

}  // namespace cholfact::test
