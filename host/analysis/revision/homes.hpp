#pragma once

#include <cstdint>

#include "analysis/symbolic/assembly_tree.hpp"

namespace cholfact {

/// Where the rows of a changed pattern go in the tree of an earlier one.
///
/// That tree is cut into *domains*, which are small subtrees, and the top. A row's *home* is a
/// front of the top, or the root of a domain. The homes of two neighbours always lie on one path to
/// the root, so the top's separators hold. One past the last front stands for a root above all
/// others.
struct Homes {
  Array<Index> of_row;
  /// For each front and that root.
  std::vector<bool> is_in_domain;
  /// Whether it must be made anew. That goes for whole domains, and for all ancestors of one.
  std::vector<bool> is_open;
};

/// `is_changed` says for each of the pattern's rows whether it is new, or has other neighbours.
Homes find_homes(Pattern pattern, std::span<const std::uint8_t> is_changed,
                 const AssemblyTree& earlier, Workers& workers);

}  // namespace cholfact
