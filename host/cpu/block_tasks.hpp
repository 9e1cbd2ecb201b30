#pragma once

#include <vector>

#include "cpu/cpu_plan.hpp"

namespace cholfact {

/// One thread's share of a front of the top.
struct BlockTask {
  enum class Kind : std::uint8_t { whole_front, panel, update };

  Index front = none;
  Kind kind = Kind::whole_front;
  /// Which block of the panel or of the update matrix.
  Index row = 0;
  Index column = 0;
  /// The front has a counter for each row of blocks in its panel, from this one on.
  Index first_counter = 0;
};

/// The tasks of a plan's top.
struct BlockTasks {
  BlockTasks(const AssemblyTree& tree, const CpuPlan& plan);

  /// Each comes after all that it needs.
  std::vector<BlockTask> tasks;
  /// For each of the plan's steps. Those that are the GPU's have none.
  std::vector<Range> of_step;
  Index counter_count = 0;

 private:
  void add(Index f, const Supernode& front);
};

}  // namespace cholfact
