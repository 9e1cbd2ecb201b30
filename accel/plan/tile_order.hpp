#pragma once

#include <span>
#include <vector>

#include "plan/descriptors.hpp"

namespace accel {

/// Appends the tasks that factor a wave's tiled fronts, which are listed widest first. A tile needs
/// the panel's tiles to the left in its own row and in its column's, and then the diagonal one
/// above it. Every task comes after those that it needs.
void order_tiles(std::span<const Front> fronts, std::span<const int> widest_first, bool paired,
                 std::vector<Task>& tasks);

/// The fronts that have a pivot tile with this number.
std::span<const int> wider_than(std::span<const Front> fronts, std::span<const int> widest_first,
                                int tile);

}  // namespace accel
