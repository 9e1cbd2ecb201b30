#include "plan/tables.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace accel {
namespace {

/// Returns each front's number among its siblings.
std::vector<int> link_children(const accel_tree& tree, Tables& tables) {
  std::vector<int> sibling(tree.front_count);
  for (int f = 0; f < tree.front_count; ++f) {
    const int parent = tree.fronts[f].parent;
    if (parent != -1) sibling[f] = tables.fronts[parent].child_count++;
  }
  int children = 0;
  Offset landings = 0;
  for (Front& front : tables.fronts) {
    front.first_child = children;
    front.first_landing = landings;
    children += front.child_count;
    landings = front.landings(front.tiles());
  }
  tables.children.resize(children);
  tables.landings.resize(landings);
  return sibling;
}

void describe_child(const accel_tree& tree, const Front& child, const Front& parent, int sibling,
                    Tables& tables) {
  tables.children[parent.first_child + sibling] = {child.update, child.rows, child.below};
  for (int i = child.below - 1; i >= 0; --i) {
    const int position = tree.parent_positions[child.rows + i];
    const int tile = parent.tile_of(position);
    Landing& landing = tables.landings[parent.landings(tile) + sibling];
    landing.mask |= std::uint64_t{1} << (position - parent.span(tile).begin);
    landing.first_row = i;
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

Offset buckets_of(const Front& front, bool small) {
  return small ? 1 : Offset{front.pivot_tiles()} * front.tiles();
}

/// A counting sort. The front's entries stay where its columns' were.
void bucket_entries(const accel_tree& tree, const Front& front, bool small, Tables& tables) {
  std::vector<Offset>& start = tables.bucket_start;
  const std::span own(&start[front.first_bucket], buckets_of(front, small));
  own[0] = tree.entry_start[front.first_column];
  for_each_entry(tree, front, small, [&](Offset bucket, Entry) { ++start[bucket]; });
  std::partial_sum(own.begin(), own.end(), own.begin());
  for_each_entry(tree, front, small,
                 [&](Offset bucket, Entry entry) { tables.entries[--start[bucket]] = entry; });
}

}  // namespace

Layout panel_layout(const accel_tree& tree, const accel_front& front) {
  const bool packed = (tree.packing & ACCEL_PACKED_PANELS) != 0;
  return {front.panel_offset, front.panel_stride, packed ? tile_size : 0};
}

Layout update_layout(const accel_tree& tree, const accel_front& front) {
  const bool packed = (tree.packing & ACCEL_PACKED_UPDATES) != 0 && front.parent != -1;
  return {front.update_offset, front.update_stride, packed ? tile_size : 0};
}

Tables::Tables(const accel_tree& tree, const FrontClasses& classes, const Crew& crew)
    : entries(new Entry[tree.entry_start[tree.n]]), entry_count(tree.entry_start[tree.n]) {
  fronts.reserve(tree.front_count);
  Offset buckets = 0;
  for (const accel_front& given : std::span(tree.fronts, tree.front_count)) {
    Front& front = fronts.emplace_back();
    front.panel = panel_layout(tree, given);
    front.update = update_layout(tree, given);
    front.rows = given.rows_offset;
    front.first_bucket = buckets;
    front.first_tile = tile_count;
    front.first_column = given.first_column;
    front.width = given.width;
    front.below = given.below;
    front.below_row = given.below_row;
    buckets += buckets_of(front, classes.is_small(front));
    tile_count += front.tiles();
    live_end = std::max(live_end, front.panel.start + front.panel.size(front.width));
    if (front.below == 0) continue;
    row_count = std::max(row_count, front.rows + front.below);
    if (given.parent == -1) {
      live_end = std::max(live_end, front.update.start + front.update.size(front.below));
    }
  }
  bucket_start.resize(buckets + 1);
  bucket_start.back() = entry_count;

  const std::vector<int> sibling = link_children(tree, *this);
  crew.for_each(tree.front_count, [&](int f) {
    const int parent = tree.fronts[f].parent;
    if (parent != -1) describe_child(tree, fronts[f], fronts[parent], sibling[f], *this);
    bucket_entries(tree, fronts[f], classes.is_small(fronts[f]), *this);
  });
}

}  // namespace accel
