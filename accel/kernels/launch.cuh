#pragma once

#include <cuda_runtime_api.h>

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

struct Grid {
  int blocks;
  int threads;
  int shared_bytes;
};

template <class... Arguments>
cudaError_t launch_kernel(void (*kernel)(Arguments...), Grid grid, bool overlaps,
                          cudaStream_t stream, Arguments... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{
      dim3(grid.blocks), dim3(grid.threads), static_cast<size_t>(grid.shared_bytes), stream, &early,
      overlaps ? 1U : 0U};
  void* places[] = {&arguments...};
  return cudaLaunchKernelExC(&configuration, reinterpret_cast<const void*>(kernel), places);
}

}  // namespace accel
