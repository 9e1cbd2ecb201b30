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

/// Leaves of every width from 1 to 10 under a crowded front, which is itself one of a crowd under a
/// root of this width.
MadeTree make_tree_with_crowds(Index root_width = 210);

/// So many equal leaves under one row. Their terms all round the same way, so the error of one long
/// sum would grow with it.
MadeTree make_hub_with_equal_terms(Index children, Index width);

/// Two roots, the first of this size, that share rows of a boundary. A has the boundary's rows too,
/// and the tree reads the values of the other columns.
MadeTree make_open_tree(Index width, Index below);

}  // namespace cholfact::test
