/* Device buffers: how a solver without CUDA reaches its caller's arrays in device memory. */
#ifndef ACCEL_MEMORY_H
#define ACCEL_MEMORY_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Copies a matrix to another of the same shape. Either may lie in host memory or on any device, and
 * neither may be flagged. It waits for CUDA's default stream first, and has finished when it
 * returns. It needs no context, and declines only if there is no device. */
ACCEL_API accel_status accel_copy(const accel_matrix* from, const accel_matrix* to);

#ifdef __cplusplus
}
#endif

#endif
