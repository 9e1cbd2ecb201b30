#include "runtime/wave_streams.hpp"

#include <algorithm>
#include <bitset>

namespace accel {

std::span<const Step> first_wave(std::span<const Step> steps) {
  const int wave = steps.front().wave;
  return {steps.begin(), std::find_if(steps.begin(), steps.end(),
                                      [&](const Step& step) { return step.wave != wave; })};
}

WaveStreams::WaveStreams() {
  for (int stream = 0; stream < stream_count; ++stream) {
    streams_[stream] = make_stream();
    marks_[stream] = make_event();
  }
}

void WaveStreams::queue(std::span<const Step> steps, const Launcher& launch) const {
  while (!steps.empty()) {
    const std::span<const Step> wave = first_wave(steps);
    queue_wave(wave, launch);
    steps = steps.subspan(wave.size());
  }
}

void WaveStreams::queue_wave(std::span<const Step> steps, const Launcher& launch) const {
  const ProfilerRange range("wave", steps.front().wave);
  std::bitset<stream_count> side_streams;
  for (const Step& step : steps) side_streams[step.stream] = step.stream != 0;

  if (side_streams.any()) record(marks_[0], main());
  for (int stream = 1; stream < stream_count; ++stream) {
    if (side_streams[stream]) follow((*this)[stream], marks_[0]);
  }
  for (const Step& step : steps) {
    launch(step);
    check(cudaGetLastError(), "launch a kernel");
  }
  for (int stream = 1; stream < stream_count; ++stream) {
    if (!side_streams[stream]) continue;
    record(marks_[stream], (*this)[stream]);
    follow(main(), marks_[stream]);
  }
}

}  // namespace accel
