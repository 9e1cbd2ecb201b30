#pragma once

#include <functional>

#include "cholfact/solver.hpp"
#include "factor/host_panels.hpp"

// The order of elimination that callers see, P. An ordering that they asked for is theirs exactly.
// The tree's differs from it only in ways that keep each column before those that it updates, so
// the two have the same L, with its rows and columns renumbered.
namespace cholfact {

/// P if the options dictate it, and otherwise nothing: it is then the tree's.
Permutation dictated_order(const Options& options, Index n);

/// For each column of the tree, its place in `order`.
Permutation places_in(const Permutation& order, const Permutation& of_tree);

/// As Substitution::sweep, for a factor that may lie anywhere.
using SweepInPlace = std::function<void(Direction, View)>;

/// Solves a system other than System::a. x may be b, and it throws if either is not finite.
void solve_in_part(System system, ConstView b, View x, const Permutation& dictated,
                   const Permutation& of_tree, const SweepInPlace& sweep, int threads);

}  // namespace cholfact
