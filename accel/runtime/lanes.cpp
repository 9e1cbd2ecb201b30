#include "runtime/lanes.hpp"

#include <algorithm>
#include <bitset>

namespace accel {

std::span<const Step> first_wave(std::span<const Step> steps) {
  const int wave = steps.front().wave;
  return {steps.begin(), std::find_if(steps.begin(), steps.end(),
                                      [&](const Step& step) { return step.wave != wave; })};
}

Lanes::Lanes() {
  for (int lane = 0; lane < lane_count; ++lane) {
    streams_[lane] = make_stream();
    marks_[lane] = make_event();
  }
}

void Lanes::queue(std::span<const Step> steps, const Launcher& launch) const {
  while (!steps.empty()) {
    const std::span<const Step> wave = first_wave(steps);
    queue_wave(wave, launch);
    steps = steps.subspan(wave.size());
  }
}

void Lanes::queue_wave(std::span<const Step> steps, const Launcher& launch) const {
  const ProfilerRange range("wave", steps.front().wave);
  std::bitset<lane_count> side_lanes;
  for (const Step& step : steps) side_lanes[step.lane] = step.lane != 0;

  if (side_lanes.any()) record(marks_[0], main());
  for (int lane = 1; lane < lane_count; ++lane) {
    if (side_lanes[lane]) follow(stream(lane), marks_[0]);
  }
  for (const Step& step : steps) {
    launch(step);
    check(cudaGetLastError(), "launch a kernel");
  }
  for (int lane = 1; lane < lane_count; ++lane) {
    if (!side_lanes[lane]) continue;
    record(marks_[lane], stream(lane));
    follow(main(), marks_[lane]);
  }
}

}  // namespace accel
