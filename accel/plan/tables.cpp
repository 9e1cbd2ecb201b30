#include "plan/tables.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace accel {
namespace {

Offset buckets_of(const Front& front, bool small) {
  return small ? 1 : Offset{front.pivot_tiles()} * front.tiles();
}

/// Numbers the fronts' shares of the other tables, and makes those. Returns the children of all
/// fronts, in the order of Tables::children.
std::vector<int> link_fronts(const accel_tree& tree, const FrontClasses& classes, Tables& tables) {
  std::vector<int> next_child(tree.front_count);
  Offset buckets = 0;
  Offset row_maps = 0;
  int children = 0;
  for (int f = 0; f < tree.front_count; ++f) {
    Front& front = tables.fronts[f];
    const int parent = tree.fronts[f].parent;
    if (parent != -1) ++tables.fronts[parent].child_count;
    next_child[f] = front.first_child = std::exchange(children, children + front.child_count);
    front.first_row_map = row_maps;
    row_maps = front.row_maps(front.tiles());
    front.first_bucket =
        std::exchange(buckets, buckets + buckets_of(front, classes.is_small(front)));
    front.first_tile = std::exchange(tables.tile_count, tables.tile_count + front.tiles());

    const auto keep = [&](Layout layout, int columns) {
      tables.live_end = std::max(tables.live_end, layout.start + layout.size(columns));
    };
    keep(front.panel, front.width);
    if (front.below == 0) continue;
    tables.row_count = std::max(tables.row_count, front.rows + front.below);
    if (parent == -1) keep(front.update, front.below);
  }
  tables.children = Table<Child>(children);
  tables.row_maps = Table<RowMap>(row_maps);
  tables.bucket_start = Table<Offset>(buckets + 1);
  tables.bucket_start[buckets] = tables.entries.size();

  std::vector<int> child_list(children);
  for (int f = 0; f < tree.front_count; ++f) {
    if (tree.fronts[f].parent != -1) child_list[next_child[tree.fronts[f].parent]++] = f;
  }
  return child_list;
}

void describe_child(const accel_tree& tree, const Front& child, const Front& parent, int sibling,
                    Tables& tables) {
  tables.children[parent.first_child + sibling] = {child.update, child.rows, child.below};
  const int* const positions = tree.parent_positions + child.rows;
  for (int tile = 0, i = 0; tile < parent.tiles(); ++tile) {
    const Span span = parent.span(tile);
    RowMap row_map{0, i};
    for (; i < child.below && positions[i] < span.end; ++i) {
      row_map.mask |= std::uint64_t{1} << (positions[i] - span.begin);
    }
    tables.row_maps[parent.row_maps(tile) + sibling] = row_map;
  }
}

/// Calls visit(p, column) for each entry of A in the front.
template <class Visit>
void for_each_entry(const accel_tree& tree, const Front& front, const Visit& visit) {
  const Offset* const start = tree.entry_start + front.first_column;
  for (int j = 0; j < front.width; ++j) {
    for (Offset p = start[j], end = start[j + 1]; p < end; ++p) visit(p, j);
  }
}

void find_diagonal(const accel_tree& tree, const Front& front, Offset* sources) {
  const Offset* const start = tree.entry_start + front.first_column;
  for (int j = 0; j < front.width; ++j) {
    const int* const end = tree.entry_positions + start[j + 1];
    const int* const found = std::find(tree.entry_positions + start[j], end, j);
    sources[j] = found == end ? -1 : tree.entry_sources[found - tree.entry_positions];
  }
}

/// A counting sort. The front's entries stay where its columns' were.
void bucket_entries(const accel_tree tree, const Front front, bool small, Tables& tables) {
  Entry* const entries = tables.entries.data();
  Offset* const start = tables.bucket_start.data();
  const std::span own(start + front.first_bucket, buckets_of(front, small));
  std::fill(own.begin(), own.end(), 0);
  own[0] = tree.entry_start[front.first_column];
  if (small) {
    return for_each_entry(tree, front, [&](Offset p, int j) {
      entries[p] = {tree.entry_sources[p], tree.entry_positions[p], j};
    });
  }
  // A position, as if the pivots filled their last tile.
  const int gap = front.pivot_tiles() * tile_size - front.width;
  const auto row = [&](Offset p) -> unsigned {
    return tree.entry_positions[p] + (tree.entry_positions[p] < front.width ? 0U : gap);
  };
  const auto end_of_bucket = [&](Offset p, int j) -> Offset& {
    return start[front.bucket(static_cast<int>(row(p) / tile_size), j / tile_size)];
  };
  for_each_entry(tree, front, [&](Offset p, int j) { ++end_of_bucket(p, j); });
  std::partial_sum(own.begin(), own.end(), own.begin());
  for_each_entry(tree, front, [&](Offset p, int j) {
    entries[--end_of_bucket(p, j)] = {tree.entry_sources[p], static_cast<int>(row(p) % tile_size),
                                      j % tile_size};
  });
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

Tables::Tables(const accel_tree& tree, const FrontClasses& classes, const CallerThreads& threads)
    : fronts(tree.front_count), entries(tree.entry_start[tree.n]), diagonal_sources(tree.n) {
  threads.for_each(tree.front_count, [&](int f) {
    const accel_front& given = tree.fronts[f];
    Front& front = fronts[f] = {};
    front.panel = panel_layout(tree, given);
    front.update = update_layout(tree, given);
    front.rows = given.rows_offset;
    front.first_column = given.first_column;
    front.width = given.width;
    front.below = given.below;
    front.below_row = given.below_row;
  });
  const std::vector<int> child_list = link_fronts(tree, classes, *this);
  threads.for_each(tree.front_count, [&](int f) {
    const Front& front = fronts[f];
    for (int c = 0; c < front.child_count; ++c) {
      describe_child(tree, fronts[child_list[front.first_child + c]], front, c, *this);
    }
    bucket_entries(tree, front, classes.is_small(front), *this);
    find_diagonal(tree, front, diagonal_sources.data() + front.first_column);
  });
}

}  // namespace accel
