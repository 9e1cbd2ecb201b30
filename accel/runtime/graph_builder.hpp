#pragma once

#include <span>

#include "runtime/cuda.hpp"
#include "runtime/launch.hpp"

namespace accel {

/// Builds a CUDA Graph node by node. Capturing a stream would be shorter, but while that lasts, any
/// thread of the program that synchronizes the device fails, and spoils the capture too.
class GraphBuilder {
 public:
  GraphBuilder();

  /// Adds a launch that follows these nodes. As on a stream, it can overlap only a single one.
  cudaGraphNode_t add(const Launch& launch, std::span<const cudaGraphNode_t> after);

  [[nodiscard]] RunnableGraph finish() const;

 private:
  Graph graph_;
};

/// The graph of launch_at(0), launch_at(1) and so on, each following the one before.
template <class LaunchAt>
RunnableGraph build_chain(int length, const LaunchAt& launch_at) {
  GraphBuilder builder;
  cudaGraphNode_t last = nullptr;
  for (int k = 0; k < length; ++k) last = builder.add(launch_at(k), {&last, k == 0 ? 0U : 1U});
  return builder.finish();
}

}  // namespace accel
