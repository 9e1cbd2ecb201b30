#pragma once

#include <vector>

#include "cpu/cpu_plan.hpp"

namespace cholfact {

/// One thread's share of a front of the top.
struct BlockTask {
  enum class Kind : std::uint8_t { crowd, whole_front, panel, update };

  Index front = none;
  Kind kind = Kind::whole_front;
  /// Which block of the panel or of the update matrix. Of a crowd, which part and which sliver.
  Index row = 0;
  Index column = 0;
  /// The front has a counter for each row of blocks in its panel, from this one on. A sliver of a
  /// crowd has one for its parts.
  Index first_counter = 0;
};

/// The tasks of a plan's top.
struct BlockTasks {
  BlockTasks(const AssemblyTree& tree, const CpuPlan& plan);

  /// Each comes after all that it needs.
  std::vector<BlockTask> tasks;
  /// For each of the plan's steps. Those that are the GPU's have none. A step's crowds are summed
  /// before its other tasks start.
  std::vector<Range> crowds_of_step;
  std::vector<Range> of_step;
  Index counter_count = 0;

 private:
  void add_crowd(Index f, const Crowd& crowd);
  void add(Index f, const Supernode& front);
};

}  // namespace cholfact
