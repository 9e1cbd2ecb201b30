#include "numeric/profile.hpp"

#include <algorithm>

namespace cholfact {
namespace {

constexpr std::array names{"values", "assembly", "potrf",   "trsm",
                           "update", "waiting",  "vectors", "solve"};

double triangle(double size) {
  return size * (size + 1) / 2;
}

/// The work of a level's fronts, by accel_work.
struct Level {
  std::array<double, ACCEL_WAITING + 1> flops{};
  /// Assembly reads A and the children, and writes each front once.
  double assembled_scalars = 0;
};

std::vector<Level> levels_of(const AssemblyTree& tree, std::size_t count) {
  std::vector<Level> levels(count);
  const std::vector<Index> depths = depths_of(tree.fronts);
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    const double k = front.width;
    const double m = front.below;
    Level& level = levels[depths[f]];
    level.flops[ACCEL_POTRF] += k * (k + 1) * (2 * k + 1) / 6;
    level.flops[ACCEL_TRSM] += k * k * m;
    level.flops[ACCEL_UPDATE] += k * m * (m + 1);
    const Count* const entries = &tree.entry_start[front.first_column];
    level.assembled_scalars += triangle(k + m) + static_cast<double>(entries[front.width] - entries[0]);
    if (front.parent != none) levels[depths[f] - 1].assembled_scalars += triangle(m);
  }
  return levels;
}

}  // namespace

Profile::Profile(const AssemblyTree& tree) : tree_(tree) {
  const std::vector<Index> depths = depths_of(tree.fronts);
  waves_.resize(depths.empty() ? 0 : 1 + *std::max_element(depths.begin(), depths.end()));
}

void Profile::note(void* listener, accel_work work, std::int32_t wave, double seconds) {
  Profile& profile = *static_cast<Profile*>(listener);
  // A later libaccel may know more kinds.
  if (work > ACCEL_SWEEPING) return;
  (wave < 0 ? profile.others_ : profile.waves_[wave])[work] += seconds;
}

void Profile::begin_factorization() {
  std::fill(waves_.begin(), waves_.end(), Times{});
  others_ = {};
  has_factorization_ = true;
  columns_ = 0;
}

void Profile::begin_solve(Index columns) {
  others_[ACCEL_COPYING_VECTORS] = others_[ACCEL_SWEEPING] = 0;
  columns_ = columns;
}

std::vector<ProfileEntry> Profile::entries(const accel_counters& device) const {
  std::vector<ProfileEntry> result;
  if (!has_factorization_) return result;
  const auto add = [&](int work, int level, const Times& times, double flops, double scalars) {
    const double bytes = scalars * scalar_bytes;
    const bool crosses_link = work == ACCEL_COPYING_VALUES || work == ACCEL_COPYING_VECTORS;
    const double floor = std::max(flops / device.flop_rate, bytes / device.byte_rate);
    result.push_back({names[work], level, times[work], flops, bytes, crosses_link ? 0 : floor});
  };

  add(ACCEL_COPYING_VALUES, none, others_, 0, static_cast<double>(tree_.entry_sources.size()));
  const std::vector<Level> levels = levels_of(tree_, waves_.size());
  auto depth = static_cast<int>(levels.size());
  for (const Times& wave : waves_) {
    const Level& level = levels[--depth];
    for (int work = ACCEL_ASSEMBLY; work <= ACCEL_WAITING; ++work) {
      add(work, depth, wave, level.flops[work], work == ACCEL_ASSEMBLY ? level.assembled_scalars : 0);
    }
  }
  if (columns_ == 0) return result;

  double factor = 0;
  for (const Supernode& front : tree_.fronts) {
    factor += triangle(front.width) + 1.0 * front.width * front.below;
  }
  add(ACCEL_COPYING_VECTORS, none, others_, 0, 2.0 * tree_.n() * columns_);
  add(ACCEL_SWEEPING, none, others_, 4 * factor * columns_, 2 * factor);
  return result;
}

}  // namespace cholfact
