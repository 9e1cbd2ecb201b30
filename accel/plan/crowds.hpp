#pragma once

#include <span>
#include <vector>

#include "caller_threads.hpp"
#include "plan/front_classes.hpp"
#include "plan/table.hpp"

namespace accel {

/// The children that a crowded front sums apart. One more Child follows them, which stands for the
/// parts of its long row sums.
struct Crowd {
  int front;
  Span children;
};

/// The extend-add maps of all crowds, turned round: for each row of a crowded front, the children's
/// rows that fall in it. No tile then searches the crowd, and every sum has a fixed order.
struct CrowdSums {
  CrowdSums() = default;

  /// Tells the fronts where their row sums are. In a solve, those follow `row_count` other values.
  CrowdSums(const accel_tree& tree, std::vector<Crowd> crowds, std::span<Front> fronts,
            std::span<Child> children, Offset row_count, const FrontClasses& classes,
            const CallerThreads& threads);

  /// The column sums of a wave's fronts.
  [[nodiscard]] Run of_wave(int wave) const {
    return wave < std::ssize(waves) ? waves[wave] : Run{};
  }

  Table<Term> terms;
  /// The terms of each.
  std::vector<Run> row_sums;
  std::vector<ColumnSum> column_sums;
  std::vector<Run> waves;
  /// What the column sums with several parts need.
  Offset partial_count = 0;
  int counter_count = 0;
};

}  // namespace accel
