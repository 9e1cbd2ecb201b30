#pragma once

#include <vector>

#include "caller_threads.hpp"
#include "plan/front_classes.hpp"
#include "plan/steps.hpp"
#include "plan/tables.hpp"

namespace accel {

/// Every launch of a factorization and of a solve, in order.
struct Schedule {
  Schedule(const accel_tree& tree, const Tables& tables, const FrontClasses& classes,
           const CallerThreads& threads = {});

  Table<Task> tasks;
  std::vector<Step> factor_steps;
  std::vector<Step> solve_steps;
  /// How many of those are the forward sweep's.
  std::size_t forward_steps = 0;
  /// The number of FactorTiles steps.
  int factor_counters = 0;
  int wave_count = 0;
};

}  // namespace accel
