// Clears, copies, adds, signs and scales entries through lists of rows and columns: the extend-add
// of shared fronts and the packing of their messages.

#include "kernels/kernels.hpp"
#include "kernels/operations.hpp"
#include "kernels/primitives.cuh"

namespace accel {
namespace {

constexpr int move_threads = 256;
constexpr int rows_per_thread = 4;
constexpr int rows_per_block = rows_per_thread * move_threads;

template <class Real>
__device__ Real* column_of(const accel_operand& operand, Offset j) {
  return data_of<Real>(operand) +
         (operand.columns != nullptr ? operand.columns[j] : j * operand.stride);
}

__device__ Offset row_of(const accel_operand& operand, Offset i) {
  return operand.rows != nullptr ? operand.rows[i] : i;
}

/// A block takes some rows of one column. Each thread starts all of its loads before it stores.
template <accel_operation_kind kind, class From = Scalar, class To = From>
__global__ void __launch_bounds__(move_threads) move(const __grid_constant__ accel_operation op) {
  const Offset blocks_per_column = divide_up(op.rows, rows_per_block);
  const Offset j = blockIdx.x / blocks_per_column;
  const Offset first = blockIdx.x % blocks_per_column * rows_per_block + thread();
  const Offset top = op.tops != nullptr ? op.tops[j] - op.first_row : 0;
  constexpr bool reads = kind == ACCEL_ASSIGN || kind == ACCEL_ADD;
  const From* const from = reads ? column_of<From>(op.a, j) : nullptr;
  To* const to = column_of<To>(op.c, j);

  To* places[rows_per_thread] = {};
  To values[rows_per_thread] = {};
#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r) {
    const Offset i = first + Offset{r} * move_threads;
    if (i < top || i >= op.rows) continue;
    places[r] = to + row_of(op.c, i);
    if constexpr (reads) values[r] = static_cast<To>(from[row_of(op.a, i)]);
    if constexpr (kind == ACCEL_ADD) values[r] += *places[r];
    if constexpr (kind == ACCEL_SCALE_ROWS)
      values[r] = column_of<From>(op.a, 0)[row_of(op.a, i)] * *places[r];
    if constexpr (kind == ACCEL_SIGN_COLUMNS || kind == ACCEL_SIGN_ROWS) {
      values[r] =
          times_sign_of(*column_of<From>(op.a, kind == ACCEL_SIGN_ROWS ? i : j), *places[r]);
    }
  }
#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r) {
    if (places[r] != nullptr) *places[r] = values[r];
  }
}

template <accel_operation_kind kind>
auto typed_move(const accel_operation& op) {
  return op.c.is_single == 0   ? move<kind>
         : op.a.is_single != 0 ? move<kind, float>
                               : move<kind, Scalar, float>;
}

__global__ void add_root_update(const Scalar* updates, Offset update_stride, const int* rows,
                                int count, Scalar* y, Offset stride) {
  const Offset i = Offset{blockIdx.x} * move_threads + thread();
  if (i < count) y[blockIdx.y * stride + rows[i]] += updates[blockIdx.y * update_stride + i];
}

}  // namespace

void launch_add_root_update(const DeviceTree& tree, const DeviceVectors& vectors, const Front& root,
                            Scalar* y, Offset stride, cudaStream_t stream) {
  const dim3 grid(divide_up(root.below, move_threads), vectors.columns);
  add_root_update<<<grid, move_threads, 0, stream>>>(vectors.updates + root.rows, tree.update_count,
                                                     tree.rows + root.rows, root.below, y, stride);
}

Launch launch_move(const accel_operation& op) {
  const auto kernel = op.kind == ACCEL_CLEAR        ? typed_move<ACCEL_CLEAR>(op)
                      : op.kind == ACCEL_ASSIGN     ? typed_move<ACCEL_ASSIGN>(op)
                      : op.kind == ACCEL_ADD        ? typed_move<ACCEL_ADD>(op)
                      : op.kind == ACCEL_SCALE_ROWS ? move<ACCEL_SCALE_ROWS>
                      : op.kind == ACCEL_SIGN_ROWS  ? move<ACCEL_SIGN_ROWS>
                                                    : move<ACCEL_SIGN_COLUMNS>;
  const auto blocks = static_cast<int>(divide_up(op.rows, rows_per_block) * op.columns);
  return {kernel, {blocks, move_threads, 0}, false, op};
}

}  // namespace accel
