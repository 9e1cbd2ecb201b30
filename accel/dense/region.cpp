#include "dense/region.hpp"

#include <utility>

namespace accel {
namespace {

/// In entries. The two need not lie in one array, so the pointers cannot just be subtracted.
Offset distance(const Block& from, const Block& to) {
  return (reinterpret_cast<std::intptr_t>(to.data) - reinterpret_cast<std::intptr_t>(from.data)) /
         from.bytes(1);
}

}  // namespace

bool may_overlap(Block a, Block b) {
  if (a.empty() || b.empty()) return false;
  if (distance(a, b) < 0) std::swap(a, b);
  const Offset start = distance(a, b);
  if (start >= Offset{a.columns - 1} * a.stride + a.rows) return false;
  if (a.stride != b.stride) return true;
  // A column of b starts within one of a, or runs on into the next.
  const Offset row = start % a.stride;
  return row < a.rows || row + b.rows > a.stride;
}

std::optional<Block> part_of_copy(const Region& whole, const Region& part, Block copy) {
  const Block& outer = whole.block;
  const Block& inner = part.block;
  const Offset start = distance(outer, inner);
  if (outer.empty() || start < 0 || inner.stride != outer.stride) return std::nullopt;
  const Offset row = start % outer.stride;
  const Offset column = start / outer.stride;
  if (row + inner.rows > outer.rows || column + inner.columns > outer.columns) return std::nullopt;
  const Offset last_in_top_row = column + (part.shape == Shape::lower ? 0 : inner.columns - 1);
  if (whole.shape == Shape::lower && last_in_top_row > row) return std::nullopt;
  return inner.moved(copy.data == nullptr ? nullptr : copy.address(row, column), copy.stride);
}

}  // namespace accel
