#include "analysis/ordering/dissection/level_cut.hpp"

#include <bit>
#include <limits>
#include <numeric>

namespace cholfact::dissection {

LevelCut::LevelCut(std::span<const Point> points, Workers& workers) : points_(points) {
  find_bounds(workers);
  count_levels(workers);
  choose();
}

Index LevelCut::piece_length() const {
  constexpr Index most_pieces = 16;
  return std::max(2 * items_per_task, divide_up(all().size(), most_pieces));
}

void LevelCut::find_bounds(Workers& workers) {
  Levels least = points_.front().levels;
  Levels most = least;
  std::mutex mutex;
  workers.for_each_piece(all(), piece_length(), [&](Range some) {
    // Whole points make whole vectors.
    using Lanes = std::int16_t __attribute__((vector_size(sizeof(Point))));
    auto low = std::bit_cast<Lanes>(points_[some.begin]);
    Lanes high = low;
    for (const Point& point : points_.subspan(some.begin, some.size())) {
      const auto lanes = std::bit_cast<Lanes>(point);
      low = lanes < low ? lanes : low;
      high = lanes > high ? lanes : high;
    }
    const std::lock_guard lock(mutex);
    for (int k = 0; k < landmark_count; ++k) {
      least[k] = std::min(least[k], low[k]);
      most[k] = std::max(most[k], high[k]);
    }
  });
  for (int k = 0; k < landmark_count; ++k) {
    // Odd levels keep odd bins.
    offsets_[k] = first_bin_[k] - (least[k] & ~1);
    first_bin_[k + 1] = offsets_[k] + (most[k] | 1) + 1;
  }
}

void LevelCut::count_levels(Workers& workers) {
  const Index bins = first_bin_.back();
  counts_.resize(Count{all().piece_count(piece_length())} * bins);
  workers.for_each_piece(all(), piece_length(), [&](Range some) {
    Index* const counts = &counts_[Count{some.begin / piece_length()} * bins];
    const std::array<Index, landmark_count> offsets = offsets_;
    for (const Point& point : points_.subspan(some.begin, some.size())) {
      for (int k = 0; k < landmark_count; ++k) ++counts[offsets[k] + point.levels[k]];
    }
  });
  for (Count bin = bins; bin < std::ssize(counts_); ++bin) counts_[bin] += counts_[bin - bins];
}

void LevelCut::choose() {
  const Index* const totals = &counts_[counts_.size() - first_bin_.back()];
  double least_cost = std::numeric_limits<double>::infinity();
  for (int k = 0; k < landmark_count; ++k) {
    Index before = 0;
    for (Index bin = first_bin_[k] + 1; bin < first_bin_[k + 1]; bin += 2) {
      before += totals[bin - 1];
      const Weights sizes{before, all().size() - before - totals[bin], totals[bin]};
      before += totals[bin];
      if (sizes[between] >= least_cost) continue;
      const double cost = cost_of(sizes);
      if (cost >= least_cost) continue;
      least_cost = cost;
      landmark_ = k;
      bin_ = bin;
      sizes_ = sizes;
    }
  }
}

void LevelCut::apply(std::span<Point> sorted, Workers& workers) const {
  workers.for_each_piece(all(), piece_length(), [&](Range some) {
    Weights earlier{};
    if (const Index piece = some.begin / piece_length(); piece > 0) {
      const Index* const counts = &counts_[Count{piece - 1} * first_bin_.back()];
      earlier[left] = std::reduce(counts + first_bin_[landmark_], counts + bin_);
      earlier[between] = counts[bin_];
      earlier[right] = some.begin - earlier[left] - earlier[between];
    }
    Index to_left = earlier[left];
    Index to_right = sizes_[left] + earlier[right];
    Index to_between = sizes_[left] + sizes_[right] + earlier[between];
    const int landmark = landmark_;
    const Index cut = bin_ - offsets_[landmark];
    for (const Point& point : points_.subspan(some.begin, some.size())) {
      const int is_left = point.levels[landmark] < cut ? 1 : 0;
      const int is_right = point.levels[landmark] > cut ? 1 : 0;
      sorted[to_between + ((to_left - to_between) & -is_left) +
             ((to_right - to_between) & -is_right)] = point;
      to_left += is_left;
      to_right += is_right;
      to_between += 1 - is_left - is_right;
    }
  });
}

}  // namespace cholfact::dissection
