#pragma once

#include "kernels/kernels.hpp"
#include "kernels/primitives.cuh"

// How a tile finds its part of its front's children.
namespace accel {

/// The child's row that is added to this row of the tile, or -1.
__device__ inline int source_of(RowMap row_map, int row) {
  const std::uint64_t through_row = row_map.mask << (tile_size - 1 - row);
  return through_row >> (tile_size - 1) != 0 ? row_map.first_row + __popcll(through_row) - 1 : -1;
}

/// Calls visit(child, row_maps) in order for the children that reach the first of these rows of
/// tiles and, if there are more, one of those too. The whole warp takes part. Its lanes look at
/// different children, since a front may have dozens that each reach few of its tiles.
template <int Count, class Visit>
__device__ void for_each_child(const DeviceTree& tree, const Front& front,
                               const int (&tiles)[Count], const Visit& visit) {
  for (int first = 0; first < front.child_count; first += warp_size) {
    const int own = min(first + lane(), front.child_count - 1);
    const Child child = tree.children[front.first_child + own];
    RowMap row_maps[Count];
    bool reaches = Count == 1;
#pragma unroll
    for (int t = 0; t < Count; ++t) {
      row_maps[t] = tree.row_maps[front.row_maps(tiles[t]) + own];
      reaches |= t > 0 && row_maps[t].mask != 0;
    }
    reaches &= row_maps[0].mask != 0 && own == first + lane();
    for (unsigned left = __ballot_sync(whole_warp, reaches); left != 0; left &= left - 1) {
      const int source = __ffs(static_cast<int>(left)) - 1;
      RowMap chosen[Count];
#pragma unroll
      for (int t = 0; t < Count; ++t) {
        chosen[t] = {from_lane(row_maps[t].mask, source), from_lane(row_maps[t].first_row, source)};
      }
      visit(Child{{from_lane(child.update.start, source), from_lane(child.update.stride, source),
                   from_lane(child.update.drop, source)},
                  from_lane(child.rows, source),
                  from_lane(child.below, source),
                  0},
            chosen);
    }
  }
}

}  // namespace accel
