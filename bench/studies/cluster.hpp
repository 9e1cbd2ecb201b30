#pragma once

#include <vector>

#include "schedule/schedule.hpp"

namespace cholfact::bench {

/// A simulated machine, whose consecutive ranks fill one node after another.
struct Cluster {
  /// With more than one, they take turns on it, and their messages are copies within it.
  int ranks_per_gpu = 1;
  int gpus_per_node = 8;
  /// In bytes a second, for each GPU and in each direction: within its node, and to other nodes.
  double node_rate = 0;
  double network_rate = 0;
  /// From the end of a message's last byte until the work that waits for it starts.
  double latency = 0;
  /// What a shared GPU loses each time that it turns to another rank.
  double turn_seconds = 0;
};

/// What one rank does in a phase.
struct RankWork {
  const mpi::Schedule* schedule = nullptr;
  /// For each task that computes, its time on a GPU that has nothing else to do.
  std::vector<double> seconds;
  /// The rank arrives at this time, and its GPU has this much to do before the schedule starts.
  double arrival = 0;
  double first_seconds = 0;
};

/// Replays the ranks' schedules, event by event, and returns the time at which each rank ends.
///
/// - A GPU runs one task at a time. An urgent one stops a task of the bulk, which goes on
///   afterwards. A real GPU would run the bulk on the multiprocessors that are left idle.
/// - A message starts once both ranks are ready for it. It then takes the sender's link out and the
///   receiver's link in to itself, in the order of arrival, so messages contend at both ends. The
///   switches in between have room for all.
std::vector<double> simulate(const Cluster& cluster, const std::vector<RankWork>& ranks);

}  // namespace cholfact::bench
