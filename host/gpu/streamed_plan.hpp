#pragma once

#include <vector>

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/storage.hpp"

namespace cholfact {

/// Chooses the parts of a tree that a GPU with this many bytes factors one after another. Each is a
/// run of fronts that make up whole subtrees, as many and as large as fit, with at least
/// `least_flops` in all.
std::vector<Range> choose_streamed(const AssemblyTree& tree, Count bytes, double least_flops,
                                   Storage storage = Storage::doubles);

}  // namespace cholfact
