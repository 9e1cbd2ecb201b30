#pragma once

#include <optional>

#include "basics.hpp"
#include "runtime/cuda.hpp"

// The caller's arrays that lie in device memory.
namespace accel {

/// Nothing for host memory.
std::optional<int> device_holding(const void* memory);

/// Columns that lie `stride` apart.
template <class Value>
struct Strided {
  Value* data;
  Offset stride;
};

/// Each side may lie anywhere.
void queue_copy(Strided<const Scalar> from, Strided<Scalar> to, Offset rows, Offset columns,
                cudaStream_t stream);

/// As accel_copy.
void copy_matrix(const accel_matrix* from, const accel_matrix* to);

}  // namespace accel
