#pragma once

#include "analysis/ordering/dissection/landmarks.hpp"
#include "analysis/ordering/dissection/separation.hpp"

namespace cholfact::dissection {

/// The cheapest separator of some points that is a level of one landmark. Each point counts once.
class LevelCut {
 public:
  /// The points must outlive this object.
  LevelCut(std::span<const Point> points, Workers& workers);

  [[nodiscard]] const Weights& sizes() const { return sizes_; }

  /// Copies the points to `sorted`: the left side, the right, and the separator, each in its order.
  void apply(std::span<Point> sorted, Workers& workers) const;

 private:
  using Levels = std::array<std::int16_t, landmark_count>;

  [[nodiscard]] Range all() const { return {0, static_cast<Index>(points_.size())}; }
  [[nodiscard]] Index piece_length() const;
  void find_bounds(Workers& workers);
  void count_levels(Workers& workers);
  void choose();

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
