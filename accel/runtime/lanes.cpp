#include "runtime/lanes.hpp"

#include <bitset>

#include "plan/batches.hpp"

namespace accel {

Lanes::Lanes() {
  for (int lane = 0; lane < lane_count; ++lane) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    streams_[lane].reset(stream);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    marks_[lane].reset(event);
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
  const auto mark = [&](int lane) {
    check(cudaEventRecord(marks_[lane].get(), stream(lane)), "record an event");
  };
  const auto follow = [&](int follower, int leader) {
    check(cudaStreamWaitEvent(stream(follower), marks_[leader].get()), "order two streams");
  };

  if (side_lanes.any()) mark(0);
  for (int lane = 1; lane < lane_count; ++lane) {
    if (side_lanes[lane]) follow(lane, 0);
  }
  for (const Step& step : steps) {
    launch(step);
    check(cudaGetLastError(), "launch a kernel");
  }
  for (int lane = 1; lane < lane_count; ++lane) {
    if (!side_lanes[lane]) continue;
    mark(lane);
    follow(0, lane);
  }
}

RunnableGraph Lanes::record(std::span<const Step> steps, const Launcher& launch) const {
  // Thread-local, so that the program's other threads may go on using CUDA.
  check(cudaStreamBeginCapture(main(), cudaStreamCaptureModeThreadLocal), "start a graph");
  cudaGraph_t captured = nullptr;
  try {
    queue(steps, launch);
  } catch (...) {
    if (cudaStreamEndCapture(main(), &captured) == cudaSuccess) cudaGraphDestroy(captured);
    throw;
  }
  check(cudaStreamEndCapture(main(), &captured), "record a graph");
  const Graph graph(captured);
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph.get(), 0), "build a graph");
  return RunnableGraph(runnable);
}

}  // namespace accel
