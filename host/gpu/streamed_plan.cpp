#include "gpu/streamed_plan.hpp"

#include <algorithm>

#include "gpu/resident_plan.hpp"

namespace cholfact {
namespace {

/// About what libaccel's tables take. It declines a part for which that was too little.
constexpr double bytes_per_entry = 20;
constexpr double bytes_per_row = 16;
constexpr double bytes_per_front = 256;

/// Bounds what a ResidentPlan of some subtrees takes, in bytes. Those side by side add up.
struct Need {
  /// The panels and the tables.
  double lasting = 0;
  /// The update matrices of the roots, and of any two waves in a row.
  double roots = 0;
  double two_waves = 0;
  double flops = 0;

  [[nodiscard]] double bytes() const { return lasting + two_waves; }

  void add(const Need& other) {
    lasting += other.lasting;
    roots += other.roots;
    two_waves += other.two_waves;
    flops += other.flops;
  }
};

std::vector<Need> subtree_needs(const AssemblyTree& tree, Storage storage) {
  const double entry_bytes = 1.0 * scalar_bytes / static_cast<double>(packing_of(storage));
  std::vector<Need> needs(tree.front_count());
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    const double column_bytes =
        front.below * entry_bytes + 2.0 * ResidentPlan::alignment_of(front) * scalar_bytes;
    const auto entries = static_cast<double>(tree.entry_count(f));
    Need& need = needs[f];
    need.lasting += (column_bytes + front.width * entry_bytes) * front.width +
                    bytes_per_entry * entries + bytes_per_row * front.height() + bytes_per_front;
    need.two_waves = std::max(need.two_waves, need.roots + column_bytes * front.below);
    need.roots = column_bytes * front.below;
    need.flops += front.flops();
    if (front.parent != none) needs[front.parent].add(need);
  }
  return needs;
}

}  // namespace

std::vector<Range> choose_streamed(const AssemblyTree& tree, Count bytes, double least_flops,
                                   Storage storage) {
  const std::vector<Need> needs = subtree_needs(tree, storage);
  const auto fits = [&](const Need& need) { return need.bytes() <= static_cast<double>(bytes); };
  std::vector<Range> parts;
  Range open;
  Need together;
  const auto close = [&](Index next) {
    if (open.size() > 0 && together.flops >= least_flops) parts.push_back(open);
    open = {next, next};
    together = {};
  };
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Index parent = tree.fronts[f].parent;
    if (!fits(needs[f])) {
      close(f + 1);
    } else if (parent == none || !fits(needs[parent])) {
      Need joined = together;
      joined.add(needs[f]);
      if (!fits(joined)) close(open.end);
      together.add(needs[f]);
      open.end = f + 1;
    }
  }
  close(0);
  return parts;
}

}  // namespace cholfact
