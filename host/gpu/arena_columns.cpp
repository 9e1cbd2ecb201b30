#include "gpu/arena_columns.hpp"

#include <map>
#include <utility>

namespace cholfact {

ArenaColumns::ArenaColumns(const ResidentPlan& plan, const AssemblyTree& tree, Range columns)
    : plan_(plan), tree_(tree), columns_(columns) {
  std::map<Index, std::pair<Count, Count>> by_wave;
  for_each_panel(tree.fronts, columns, [&](Index f, Range own, Count /*offset*/) {
    const auto found = by_wave.try_emplace(plan.fronts[f].wave, plan.column_start(f, own.begin), 0);
    found.first->second.second = plan.column_start(f, own.end);
  });
  Count size = 0;
  for (const auto& [wave, extent] : by_wave) {
    const auto [begin, end] = extent;
    // The waves of a chain follow one another.
    if (stretches_.empty() || stretches_.back().offset + stretches_.back().size != begin)
      stretches_.push_back({begin, 0, nullptr});
    stretches_.back().size += end - begin;
    size += end - begin;
  }
  room_.resize(size);
  Scalar* next = room_.data();
  for (Stretch& stretch : stretches_) stretch.data = std::exchange(next, next + stretch.size);
}

void ArenaColumns::move(Transit transit, Scalar* packed) const {
  for_each_panel(tree_.fronts, columns_, [&](Index f, Range own, Count offset) {
    const Supernode& front = tree_.fronts[f];
    const accel_front& placed = plan_.fronts[f];
    Count start = plan_.column_start(f, own.begin);
    const Stretch stretch = std::ranges::upper_bound(stretches_, start, {}, &Stretch::offset)[-1];
    for (Index j = own.begin; j < own.end; offset += front.height() - j++) {
      const Count end = plan_.column_start(f, j + 1);
      move_column(transit, front, j, placed.below_row, placed.panel_stride,
                  {stretch.data + (start - stretch.offset), stretch.data + (end - stretch.offset)},
                  packed + offset);
      start = end;
    }
  });
}

}  // namespace cholfact
