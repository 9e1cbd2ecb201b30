#include "plan/batches.hpp"

#include <algorithm>

namespace accel {

std::span<const Step> first_wave(std::span<const Step> steps) {
  const int wave = steps.front().wave;
  return {steps.begin(), std::find_if(steps.begin(), steps.end(),
                                      [&](const Step& step) { return step.wave != wave; })};
}

std::vector<Batch> cut_into_batches(std::span<const Step> steps, int size) {
  std::vector<Batch> batches;
  auto uncut = steps.begin();
  for (auto next = steps.begin(); next != steps.end();) {
    const std::span<const Step> wave = first_wave({next, steps.end()});
    next += std::ssize(wave);
    const bool recordable = size > 0 && std::all_of(wave.begin(), wave.end(), [](const Step& step) {
                              return step.lane < first_library_lane;
                            });
    for (; recordable && next - uncut >= size; uncut += size) {
      batches.push_back({{uncut, uncut + size}, true});
    }
    if (uncut != next && (!recordable || next == steps.end())) {
      batches.push_back({{uncut, next}, false});
      uncut = next;
    }
  }
  return batches;
}

}  // namespace accel
