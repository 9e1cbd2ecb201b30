#include "runtime/wave_streams.hpp"

#include <algorithm>
#include <bitset>
#include <vector>

#include "runtime/graph_builder.hpp"

namespace accel {

std::span<const Step> first_wave(std::span<const Step> steps) {
  const int wave = steps.front().wave;
  return {steps.begin(), std::find_if(steps.begin(), steps.end(),
                                      [&](const Step& step) { return step.wave != wave; })};
}

RunnableGraph build_graph(std::span<const Step> steps, const LaunchOf& launch_of) {
  GraphBuilder builder;
  std::vector<cudaGraphNode_t> ends_of_last_wave;
  while (!steps.empty()) {
    const std::span<const Step> wave = first_wave(steps);
    std::array<cudaGraphNode_t, stream_count> ends{};
    for (const Step& step : wave) {
      cudaGraphNode_t& end = ends[step.stream];
      end = builder.add(launch_of(step),
                        end == nullptr ? std::span(ends_of_last_wave) : std::span(&end, 1));
    }
    ends_of_last_wave.assign(ends.begin(), std::remove(ends.begin(), ends.end(), nullptr));
    steps = steps.subspan(wave.size());
  }
  return builder.finish();
}

WaveStreams::WaveStreams() {
  for (int stream = 0; stream < stream_count; ++stream) {
    streams_[stream] = make_stream();
    marks_[stream] = make_event();
  }
}

void WaveStreams::queue(std::span<const Step> steps, const LaunchOf& launch_of) const {
  while (!steps.empty()) {
    const std::span<const Step> wave = first_wave(steps);
    queue_wave(wave, launch_of);
    steps = steps.subspan(wave.size());
  }
}

void WaveStreams::queue_wave(std::span<const Step> steps, const LaunchOf& launch_of) const {
  const ProfilerRange range("wave", steps.front().wave);
  std::bitset<stream_count> side_streams;
  for (const Step& step : steps) side_streams[step.stream] = step.stream != 0;

  if (side_streams.any()) record(marks_[0], main());
  for (int stream = 1; stream < stream_count; ++stream) {
    if (side_streams[stream]) follow((*this)[stream], marks_[0]);
  }
  for (const Step& step : steps) launch_of(step).queue((*this)[step.stream]);
  for (int stream = 1; stream < stream_count; ++stream) {
    if (!side_streams[stream]) continue;
    record(marks_[stream], (*this)[stream]);
    follow(main(), marks_[stream]);
  }
}

}  // namespace accel
