#include "plan/resident_plan.hpp"

#include <algorithm>

namespace cholfact {
namespace {

/// The GPU's cache line, in scalars.
constexpr Index cache_line = 16;

struct WaveExtent {
  /// The end of the panels of this wave and of those before it.
  Count panels_end = 0;
  Count updates_size = 0;
};

Count arena_size_for(const std::vector<WaveExtent>& waves) {
  const auto at = [&](Count w) {
    return w < std::ssize(waves) ? waves[w] : WaveExtent{waves.back().panels_end, 0};
  };
  Count size = 0;
  for (Count w = 0; w < std::ssize(waves); ++w) {
    const Count neighbours =
        w % 2 == 0 ? 0 : std::max(at(w - 1).updates_size, at(w + 1).updates_size);
    size = std::max(size, at(w + 1).panels_end + at(w).updates_size + neighbours);
  }
  return size;
}

}  // namespace

/// Small fronts get only the 16 bytes that vector loads need, since padding would bloat them.
Index ResidentPlan::alignment_of(const Supernode& front) {
  return front.height() > 1024 ? cache_line : front.height() > 128 ? 4 : 2;
}

ResidentPlan::ResidentPlan(const AssemblyTree& tree)
    : fronts(tree.front_count()), panels(tree.front_count()) {
  const std::vector<Index> depth = depths_of(tree.fronts);
  for (const Index d : depth) wave_count = std::max(wave_count, d + 1);
  std::vector<Index> deepest_first = identity_permutation(tree.front_count());
  std::stable_sort(deepest_first.begin(), deepest_first.end(),
                   [&](Index a, Index b) { return depth[a] > depth[b]; });

  std::vector<WaveExtent> waves(wave_count);
  for (const Index f : deepest_first) {
    const Supernode& front = tree.fronts[f];
    const Index wave = wave_count - 1 - depth[f];
    const Index alignment = alignment_of(front);
    panels.append(f, front, alignment);
    fronts[f] = {.rows_offset = tree.row_start[f],
                 .panel_offset = panels.places[f].offset,
                 .update_offset = waves[wave].updates_size,
                 .first_column = front.first_column,
                 .width = front.width,
                 .below = front.below,
                 .parent = front.parent,
                 .wave = wave,
                 .panel_stride = panels.places[f].stride,
                 .below_row = panels.places[f].below_row,
                 .update_stride = round_up(front.below, alignment)};
    waves[wave].panels_end = round_up<Count>(panels.size, cache_line);
    waves[wave].updates_size +=
        round_up<Count>(Count{fronts[f].update_stride} * front.below, cache_line);
  }

  arena_size = arena_size_for(waves);
  const auto updates_offset = [&](Index wave) {
    return wave % 2 == 0 ? arena_size - waves[wave].updates_size
                         : waves[std::min(wave + 1, wave_count - 1)].panels_end;
  };
  for (accel_front& front : fronts) front.update_offset += updates_offset(front.wave);
  if (wave_count > 0) {
    roots_offset = updates_offset(wave_count - 1);
    roots_size = waves.back().updates_size;
  }
}

accel_tree ResidentPlan::describe(const AssemblyTree& tree) const {
  return {.size = sizeof(accel_tree),
          .n = tree.n(),
          .front_count = tree.front_count(),
          .arena_size = arena_size,
          .fronts = fronts.data(),
          .permutation = tree.permutation.data(),
          .rows = tree.rows.data(),
          .parent_positions = tree.parent_positions.data(),
          .entry_start = tree.entry_start.data(),
          .entry_positions = tree.entry_positions.data(),
          .entry_sources = tree.entry_sources.data(),
          .boundary = tree.boundary,
          .transient = 0};
}

}  // namespace cholfact
