#pragma once

#include "kernels/kernels.hpp"

// The host's side of a launch, which may start while the kernel before it still runs.
namespace accel {

/// Loads a kernel, and lets its launches ask for this much shared memory.
template <class Kernel>
cudaError_t grant_shared(Kernel* kernel, int bytes) {
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

/// Whether the kernel can wait for the previous one. Code for an older device cannot, and graphs
/// hold such launches from CUDA 12.3 on.
template <class Kernel>
bool can_overlap(Kernel* kernel) {
  cudaFuncAttributes code{};
  return CUDART_VERSION >= 12030 && cudaFuncGetAttributes(&code, kernel) == cudaSuccess &&
         code.ptxVersion >= 90;
}

/// Returns make(real, is_signed), whose types say which build of a kernel factors this tree.
template <class Make>
Launch with_form(const DeviceTree& tree, const Make& make) {
  if (tree.is_single()) return make(float{}, std::false_type());
  return tree.rule != nullptr ? make(Scalar{}, std::true_type())
                              : make(Scalar{}, std::false_type());
}

}  // namespace accel
