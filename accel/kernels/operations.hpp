#pragma once

#include "accel/accel.h"
#include "basics.hpp"
#include "queue/comparison.hpp"
#include "runtime/launch.hpp"

// The kernels of a queue's operations, which must change something.
namespace accel {

template <class Real = Scalar>
ACCEL_SHARED Real* data_of(const accel_operand& operand) {
  return static_cast<Real*>(operand.data);
}

/// For ACCEL_CLEAR, ACCEL_ASSIGN, ACCEL_ADD, and those that sign and scale.
Launch launch_move(const accel_operation& op);

/// Loads the kernel of ACCEL_SUBTRACT_OUTER, and grants it its shared memory.
cudaError_t prepare_staircase();
Launch launch_staircase(const accel_operation& op);

/// For ACCEL_SUBTRACT_PRODUCT and ACCEL_SUBTRACT_TRANSPOSED.
Launch launch_vector_product(const accel_operation& op);

/// For ACCEL_SUBSTITUTE and ACCEL_SUBSTITUTE_TRANSPOSED, with at most this many rows.
constexpr int most_substituted_rows = 512;
Launch launch_substitution(const accel_operation& op);

/// For accel_compare. Each block writes the largest that it has found.
constexpr int comparing_blocks = 256;
void launch_compare(const Comparison& comparison, Scalar* of_blocks, cudaStream_t stream);

}  // namespace accel
