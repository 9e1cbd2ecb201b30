#include "runtime/replay.hpp"

#include <utility>

namespace accel {

int Replay::run(const Lanes& lanes, const Launcher& launch) {
  if (!std::exchange(has_run_, true)) {
    lanes.queue(steps_, launch);
    return 0;
  }
  int launched = 0;
  for (std::size_t b = 0; b < batches_.size(); ++b) {
    if (!batches_[b].as_graph) {
      lanes.queue(batches_[b].steps, launch);
      continue;
    }
    // The device runs the earlier batches while this one is built.
    if (!graphs_[b]) {
      graphs_[b] = record_graph(lanes.main(), [&] { lanes.queue(batches_[b].steps, launch); });
    }
    const ProfilerRange range("graph from wave", batches_[b].steps.front().wave);
    check(cudaGraphLaunch(graphs_[b].get(), lanes.main()), "launch a graph");
    ++launched;
  }
  return launched;
}

}  // namespace accel
