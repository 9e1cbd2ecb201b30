#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "accel/accel.h"
#include "plan/forms.hpp"

namespace stand_in {

/// A copy of the host's descriptors, which a plan and its clones share.
struct PlainTables {
  explicit PlainTables(const accel_tree& tree);

  std::vector<accel_front> fronts;
  std::vector<std::vector<int>> children;
  std::vector<std::vector<int>> waves;
  std::vector<int> permutation;
  std::vector<int> rows;
  std::vector<int> parent_positions;
  std::vector<std::int64_t> entry_start;
  std::vector<int> entry_positions;
  std::vector<std::int64_t> entry_sources;
  std::int64_t arena_size;
  int boundary;
  std::int64_t packing;
  std::int64_t unread_values;
  std::int64_t form;
};

/// Factors and solves in an arena of its own, in plain loops. Each wave first fills
/// its memory with NaN, so a layout in which live data overlaps spoils the result.
class PlainTree {
 public:
  explicit PlainTree(std::shared_ptr<const PlainTables> tables);

  accel_pivots factor(const accel_values& values);
  /// The part of that which comes before the panels.
  void take_values(const accel_values& values);
  /// The halves of a solve, as accel_sweep states them.
  void forward(double* y);
  void backward(double* y);
  void copy_diagonal(double* diagonal);
  void invert(double* diagonal, double* entries);
  /// As accel_correct, for one column.
  accel_misfit correct(const double* b, double* x, double* r, bool is_first) const;
  /// It then rounds each front to floats, once that is assembled and once it is eliminated.
  [[nodiscard]] bool is_single() const { return accel::holds_floats(tables_->form); }
  [[nodiscard]] double scale_of_column(int j) const {
    return is_single() ? scales_[j < n() ? tables_->permutation[j] : j] : 1;
  }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  [[nodiscard]] const std::shared_ptr<const PlainTables>& tables() const { return tables_; }
  [[nodiscard]] const std::vector<double>& arena() const { return arena_; }
  /// For a single plan, the same as floats.
  [[nodiscard]] const std::vector<float>& floats() const { return floats_; }
  [[nodiscard]] std::int64_t n() const { return std::ssize(tables_->permutation); }
  [[nodiscard]] int wave_count() const { return static_cast<int>(tables_->waves.size()); }
  [[nodiscard]] std::int64_t boundary() const { return tables_->boundary; }
  [[nodiscard]] std::int64_t value_count() const {
    return tables_->entry_start.back() + tables_->unread_values;
  }

 private:
  [[nodiscard]] bool packs_panels() const { return (tables_->packing & ACCEL_PACKED_PANELS) != 0; }
  [[nodiscard]] bool packs_update(const accel_front& front) const {
    return (tables_->packing & ACCEL_PACKED_UPDATES) != 0 && front.parent >= 0;
  }
  /// Where what is stored of a column starts.
  [[nodiscard]] std::int64_t panel_column(const accel_front& front, int j) const;
  [[nodiscard]] std::int64_t update_column(const accel_front& front, int j) const;
  double& at(const accel_front& front, int row, int column);
  /// The row of the matrix at a position of the front.
  [[nodiscard]] int row_at(const accel_front& front, int position) const;
  void poison(const accel_front& front);
  void assemble(int f, const double* values, double shift);
  void round_to_floats(const accel_front& front);
  [[nodiscard]] double scale_of_row(int i) const { return is_single() ? scales_[i] : 1; }
  void eliminate(const accel_front& front);
  [[nodiscard]] accel_pivots summarize(double shift);
  /// Calls visit(i, j, value) for both triangles of A with its shifts, in the caller's numbering.
  template <class Visit>
  void for_each_entry(const Visit& visit) const;
  [[nodiscard]] std::vector<double> row_norms() const;
  void set_guides(const accel_values& values);

  std::shared_ptr<const PlainTables> tables_;
  std::vector<double> arena_;
  std::vector<double> values_;
  std::vector<float> floats_ = std::vector<float>(is_single() ? arena_.size() : 0);
  /// These are empty unless the plan is signed, and go by the caller's rows.
  std::vector<double> guides_;
  std::vector<double> shifts_;
  accel_pivot_rule rule_{};
  /// Those of a single plan, by row and then for the boundary. It has shifts too.
  std::vector<double> scales_;
};

}  // namespace stand_in
