#pragma once

#include <cstdint>
#include <vector>

#include "accel/accel.h"

namespace stand_in {

/// Factors and solves from a copy of the host's descriptors, in plain loops. Each wave first fills
/// its memory with NaN, so a layout in which live data overlaps spoils the result.
class PlainTree {
 public:
  explicit PlainTree(const accel_tree& tree);

  accel_pivots factor(const double* values, double shift);
  /// The halves of a solve, as accel_sweep states them.
  void forward(double* y);
  void backward(double* y);
  void copy_diagonal(double* diagonal);

  [[nodiscard]] const std::vector<double>& arena() const { return arena_; }
  [[nodiscard]] std::int64_t n() const { return std::ssize(permutation_); }
  [[nodiscard]] int wave_count() const { return static_cast<int>(waves_.size()); }
  [[nodiscard]] std::int64_t boundary() const { return boundary_; }
  [[nodiscard]] std::int64_t value_count() const { return entry_start_.back() + unread_values_; }

 private:
  [[nodiscard]] bool packs_panels() const { return (packing_ & ACCEL_PACKED_PANELS) != 0; }
  [[nodiscard]] bool packs_update(const accel_front& front) const {
    return (packing_ & ACCEL_PACKED_UPDATES) != 0 && front.parent >= 0;
  }
  /// Where what is stored of a column starts.
  [[nodiscard]] std::int64_t panel_column(const accel_front& front, int j) const;
  [[nodiscard]] std::int64_t update_column(const accel_front& front, int j) const;
  double& at(const accel_front& front, int row, int column);
  /// The row of the matrix at a position of the front.
  [[nodiscard]] int row_at(const accel_front& front, int position) const;
  void poison(const accel_front& front);
  void assemble(int f, const double* values, double shift);
  void eliminate(const accel_front& front);

  std::vector<accel_front> fronts_;
  std::vector<std::vector<int>> children_;
  std::vector<std::vector<int>> waves_;
  std::vector<int> permutation_;
  std::vector<int> rows_;
  std::vector<int> parent_positions_;
  std::vector<std::int64_t> entry_start_;
  std::vector<int> entry_positions_;
  std::vector<std::int64_t> entry_sources_;
  std::vector<double> arena_;
  int boundary_;
  std::int64_t packing_;
  std::int64_t unread_values_;
};

}  // namespace stand_in
