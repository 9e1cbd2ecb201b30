#include "plan/tables.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace accel {
namespace {

void link_children(const accel_tree& tree, Tables& tables) {
  const std::span given(tree.fronts, tree.front_count);
  for (const accel_front& child : given) {
    if (child.parent != -1) ++tables.fronts[child.parent].child_count;
  }
  int children = 0;
  Offset splits = 0;
  for (Front& front : tables.fronts) {
    front.first_child = children;
    front.first_split = splits;
    children += front.child_count;
    splits = front.splits(front.child_count);
  }
  tables.children.resize(children);
  tables.splits.resize(splits);

  std::vector<int> linked(tree.front_count);
  for (const accel_front& child : given) {
    if (child.parent == -1) continue;
    const Front& parent = tables.fronts[child.parent];
    const int sibling = linked[child.parent]++;
    tables.children[parent.first_child + sibling] = {child.update_offset, child.rows_offset,
                                                     child.update_stride, child.below};
    const int* const positions = tree.parent_positions + child.rows_offset;
    int* const split = &tables.splits[parent.splits(sibling)];
    for (int tile = 0; tile < parent.tiles(); ++tile) {
      split[tile + 1] = static_cast<int>(
          std::lower_bound(positions, positions + child.below, parent.span(tile).end) - positions);
    }
  }
}

/// Calls visit(bucket, entry) for each entry of A in the front.
template <class Visit>
void for_each_entry(const accel_tree& tree, const Front& front, bool small, const Visit& visit) {
  const Offset* const start = tree.entry_start + front.first_column;
  for (int j = 0; j < front.width; ++j) {
    for (Offset p = start[j]; p < start[j + 1]; ++p) {
      const int i = tree.entry_positions[p];
      if (small) {
        visit(front.first_bucket, Entry(tree.entry_sources[p], i, j));
      } else {
        const int tile = front.tile_of(i);
        visit(front.bucket(tile, j / tile_size),
              Entry(tree.entry_sources[p], i - front.span(tile).begin, j % tile_size));
      }
    }
  }
}

void bucket_entries(const accel_tree& tree, const FrontClasses& classes, Tables& tables) {
  const auto is_small = [&](const Front& front) { return classes.of(front) == FrontClass::small; };
  Offset buckets = 0;
  for (Front& front : tables.fronts) {
    front.first_bucket = buckets;
    buckets = is_small(front) ? buckets + 1 : front.bucket(0, front.pivot_tiles());
  }

  std::vector<Offset>& start = tables.bucket_start;
  start.resize(buckets + 1);
  for (const Front& front : tables.fronts) {
    for_each_entry(tree, front, is_small(front),
                   [&](Offset bucket, Entry) { ++start[bucket + 1]; });
  }
  std::partial_sum(start.begin(), start.end(), start.begin());
  tables.entries.resize(start.back());
  std::vector<Offset> next = start;
  for (const Front& front : tables.fronts) {
    for_each_entry(tree, front, is_small(front),
                   [&](Offset bucket, Entry entry) { tables.entries[next[bucket]++] = entry; });
  }
}

}  // namespace

Tables::Tables(const accel_tree& tree, const FrontClasses& classes) {
  fronts.reserve(tree.front_count);
  for (const accel_front& given : std::span(tree.fronts, tree.front_count)) {
    Front& front = fronts.emplace_back();
    front.panel = given.panel_offset;
    front.update = given.update_offset;
    front.rows = given.rows_offset;
    front.first_column = given.first_column;
    front.width = given.width;
    front.below = given.below;
    front.panel_stride = given.panel_stride;
    front.below_row = given.below_row;
    front.update_stride = given.update_stride;
    if (given.below > 0) row_count = std::max(row_count, given.rows_offset + given.below);
  }
  link_children(tree, *this);
  bucket_entries(tree, classes, *this);
}

}  // namespace accel
