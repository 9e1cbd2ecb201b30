#pragma once

#include <span>
#include <vector>

#include "plan/steps.hpp"

namespace accel {

/// Consecutive steps that are launched as one graph, or else one by one.
struct Batch {
  std::span<const Step> steps;
  bool as_graph;
};

/// The steps that share the wave of the first, which must exist.
std::span<const Step> first_wave(std::span<const Step> steps);

/// Cuts the steps into graphs of exactly `size` launches, or none if that is 0, and peels off what
/// remains. Waves with large fronts stay out of graphs: their calls outlast any launch.
std::vector<Batch> cut_into_batches(std::span<const Step> steps, int size);

}  // namespace accel
