#pragma once

#include <optional>

#include "dense/block.hpp"

namespace accel {

/// The entries of a matrix in host memory that a routine or a flag concerns.
struct Region {
  Block block{};
  Shape shape = Shape::full;
};

/// Whether the two may have memory in common. It is exact for equal strides, and compares the
/// ranges of addresses otherwise.
bool may_overlap(Block a, Block b);

/// If `whole` contains `part`, returns the same part of `copy`, which has the size of `whole`.
std::optional<Block> part_of_copy(const Region& whole, const Region& part, Block copy);

}  // namespace accel
