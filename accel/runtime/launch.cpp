#include "runtime/launch.hpp"

#include "runtime/cuda.hpp"

namespace accel {

std::array<void*, Launch::most_arguments> Launch::argument_places() const {
  std::array<void*, most_arguments> places{};
  for (std::size_t k = 0; k < count_; ++k) places[k] = const_cast<std::byte*>(&bytes_[offsets_[k]]);
  return places;
}

void Launch::queue(cudaStream_t stream) const {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{
      blocks_, dim3(grid_.threads), static_cast<size_t>(grid_.shared_bytes), stream,
      &early,  overlaps_ ? 1U : 0U};
  check(cudaLaunchKernelExC(&configuration, kernel_, argument_places().data()), "launch a kernel");
}

cudaGraphNode_t Launch::add_to(cudaGraph_t graph) const {
  std::array places = argument_places();
  const cudaKernelNodeParams parameters{
      kernel_,       blocks_, dim3(grid_.threads), static_cast<unsigned>(grid_.shared_bytes),
      places.data(), nullptr};
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters), "build a graph");
  return node;
}

}  // namespace accel
