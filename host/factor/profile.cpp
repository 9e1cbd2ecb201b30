#include "factor/profile.hpp"

#include <algorithm>

namespace cholfact {
namespace {

constexpr std::array names{"values", "assembly", "potrf",   "trsm",
                           "update", "waiting",  "vectors", "solve"};

double triangle(double size) {
  return size * (size + 1) / 2;
}

/// What each accel_work needs at the least.
struct Needs {
  std::array<double, names.size()> flops{};
  std::array<double, names.size()> scalars{};
};

/// Assembly reads A and the children, and writes each front once.
std::vector<Needs> needs_of_levels(const AssemblyTree& tree, const std::vector<Index>& depths,
                                   std::size_t count) {
  std::vector<Needs> levels(count);
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    const double k = front.width;
    const double m = front.below;
    Needs& level = levels[depths[f]];
    level.flops[ACCEL_POTRF] += Supernode{.width = front.width}.flops();
    level.flops[ACCEL_TRSM] += k * k * m;
    level.flops[ACCEL_UPDATE] += k * m * (m + 1);
    level.scalars[ACCEL_ASSEMBLY] += triangle(k + m) + static_cast<double>(tree.entry_count(f));
    if (front.parent != none) levels[depths[f] - 1].scalars[ACCEL_ASSEMBLY] += triangle(m);
  }
  return levels;
}

Needs needs_of_whole(const AssemblyTree& tree, Index columns) {
  double factor = 0;
  for (const Supernode& front : tree.fronts) {
    factor += triangle(front.width) + 1.0 * front.width * front.below;
  }
  Needs needs;
  needs.scalars[ACCEL_COPYING_VALUES] = static_cast<double>(tree.entry_sources.size());
  needs.scalars[ACCEL_COPYING_VECTORS] = 2.0 * tree.n() * columns;
  needs.scalars[ACCEL_SWEEPING] = 2 * factor;
  needs.flops[ACCEL_SWEEPING] = 4 * factor * columns;
  return needs;
}

}  // namespace

Profile::Profile(const AssemblyTree& tree)
    : tree_(tree), depths_(depths_of(tree.fronts)), levels_(level_count(depths_)) {}

void Profile::begin_factorization() {
  const std::lock_guard lock(mutex_);
  std::fill(levels_.begin(), levels_.end(), Times{});
  others_ = {};
  has_factorization_ = true;
}

void Profile::begin_solve(Index columns) {
  const std::lock_guard lock(mutex_);
  others_[ACCEL_COPYING_VECTORS] = others_[ACCEL_SWEEPING] = 0;
  columns_ = columns;
}

void Profile::charge(accel_work work, Index front, double seconds) {
  const std::lock_guard lock(mutex_);
  (front == none ? others_ : levels_[depths_[front]])[work] += seconds;
}

void Profile::charge_wave(accel_work work, std::int32_t wave, double seconds) {
  // A later libaccel may know more kinds.
  if (work > ACCEL_SWEEPING || wave >= std::ssize(levels_)) return;
  const std::lock_guard lock(mutex_);
  (wave < 0 ? others_ : levels_.rbegin()[wave])[work] += seconds;
}

std::vector<ProfileEntry> Profile::entries(Rates rates) const {
  const std::lock_guard lock(mutex_);
  std::vector<ProfileEntry> result;
  if (!has_factorization_) return result;
  const auto add = [&](int first, int last, int level, const Times& times, const Needs& needs) {
    for (int work = first; work <= last; ++work) {
      // A fused kernel may charge one kind of work to another.
      if (times[work] == 0 && (level == none || needs.flops[work] == 0)) continue;
      const double bytes = needs.scalars[work] * scalar_bytes;
      const bool crosses_link = work == ACCEL_COPYING_VALUES || work == ACCEL_COPYING_VECTORS;
      const double floor = std::max(needs.flops[work] / rates.flops, bytes / rates.bytes);
      result.push_back(
          {names[work], level, times[work], needs.flops[work], bytes, crosses_link ? 0 : floor});
    }
  };
  const Needs whole = needs_of_whole(tree_, columns_);
  const std::vector<Needs> needs = needs_of_levels(tree_, depths_, levels_.size());
  add(ACCEL_COPYING_VALUES, ACCEL_COPYING_VALUES, none, others_, whole);
  for (int level = static_cast<int>(levels_.size()) - 1; level >= 0; --level) {
    add(ACCEL_ASSEMBLY, ACCEL_WAITING, level, levels_[level], needs[level]);
  }
  add(ACCEL_WAITING, ACCEL_SWEEPING, none, others_, whole);
  return result;
}

}  // namespace cholfact
