#pragma once

#include "analysis/ordering/dissection/landmarks.hpp"
#include "analysis/ordering/dissection/separation.hpp"

namespace cholfact::dissection {

/// The cheapest separator of some points that is a level of one landmark. Each point counts once.
/// The points must outlive this object.
class LevelCut {
 public:
  /// For each landmark the highest level, and then for each the lowest, negated. So the bounds of a
  /// union are the largest in each place.
  using Bounds = std::array<Index, 2 * std::size_t{landmark_count}>;
  static Bounds bounds_of(std::span<const Point> points, Workers& workers);

  LevelCut(std::span<const Point> points, Workers& workers)
      : LevelCut(points, bounds_of(points, workers), workers) {
    choose(totals());
  }

  /// For one process's share of the points, given the bounds of all. It must then be told the sums
  /// of all shares' totals.
  LevelCut(std::span<const Point> points, const Bounds& bounds, Workers& workers);
  [[nodiscard]] std::span<const Index> totals() const {
    return std::span(counts_).last(first_bin_.back());
  }
  void choose(std::span<const Index> totals);

  /// Of all points, and of this share.
  [[nodiscard]] const Weights& sizes() const { return sizes_; }
  [[nodiscard]] Weights own_sizes() const { return sizes_within(totals()); }

  [[nodiscard]] bool is_balanced() const {
    return std::max(sizes_[left], sizes_[right]) <=
           largest_share * (sizes_[left] + sizes_[right] + sizes_[between]);
  }

  /// Copies the points to `sorted`: the left side, the right, and the separator, each in its order.
  void apply(std::span<Point> sorted, Workers& workers) const;

 private:
  [[nodiscard]] Weights sizes_within(std::span<const Index> counts) const;

  std::span<const Point> points_;
  /// Level l of landmark k has the bin offsets_[k] + l.
  std::array<Index, landmark_count> offsets_{};
  std::array<Index, landmark_count + 1> first_bin_{};
  /// For each piece of the points and each bin, how many lie in that piece and those before it.
  std::vector<Index> counts_;
  int landmark_ = 0;
  Index bin_ = 0;
  Weights sizes_{};
};

}  // namespace cholfact::dissection
