#pragma once

#include <cuda_runtime_api.h>

namespace cholfact::bench {

/// Queues a kernel that scales a vector, with a thread for each item.
void launch_skeleton(double* vector, int size, cudaStream_t stream);

}  // namespace cholfact::bench
