#pragma once

#include <vector>

#include "plan/batches.hpp"
#include "runtime/lanes.hpp"

namespace accel {

/// Runs the same steps again and again, in CUDA Graphs where it can. The graphs are built on the
/// second run, so work that is done only once does not pay for them.
class Replay {
 public:
  /// The steps must outlive this object.
  Replay(std::span<const Step> steps, int graph_batch)
      : steps_(steps), batches_(cut_into_batches(steps, graph_batch)), graphs_(batches_.size()) {}

  /// Queues the steps and returns the number of graphs that it launched. Every call's launcher must
  /// do the same.
  int run(const Lanes& lanes, const Launcher& launch);

 private:
  std::span<const Step> steps_;
  std::vector<Batch> batches_;
  std::vector<RunnableGraph> graphs_;
  bool has_run_ = false;
};

}  // namespace accel
