// The steps of a sweep through a panel of a shared front. A vector's bits do not depend on the
// others that go with it.

#include "kernels/operations.hpp"
#include "kernels/primitives.cuh"

namespace accel {
namespace {

/// The vectors that share one reading of the panel, if there are several.
constexpr int vectors_at_once = 4;

constexpr int product_warps = 16;
constexpr int transposed_warps = 8;

/// c -= a b. A block has a row for each lane, and its warps take the terms in turn.
template <class Real, int Vectors>
__global__ void __launch_bounds__(product_warps* warp_size)
    subtract_product(const __grid_constant__ accel_operation op) {
  const Offset down = divide_up(op.rows, warp_size);
  const Offset i = blockIdx.x % down * warp_size + lane();
  const Offset first = blockIdx.x / down * Vectors;
  Scalar sums[Vectors] = {};
#pragma unroll 8
  for (Offset k = warp(); k < op.depth; k += product_warps) {
    const Scalar entry = i < op.rows ? data_of<Real>(op.a)[k * op.a.stride + i] : 0;
#pragma unroll
    for (int v = 0; v < Vectors; ++v) {
      sums[v] += entry * data_of(op.b)[min(first + v, op.columns - 1) * op.b.stride + k];
    }
  }
  __shared__ Scalar parts[Vectors][product_warps][warp_size];
#pragma unroll
  for (int v = 0; v < Vectors; ++v) parts[v][warp()][lane()] = sums[v];
  __syncthreads();
  if (warp() >= Vectors || first + warp() >= op.columns || i >= op.rows) return;
  Scalar sum = 0;
  for (const auto& part : parts[warp()]) sum += part[lane()];
  data_of(op.c)[(first + warp()) * op.c.stride + i] -= sum;
}

/// c -= a^T b. A block has one column of a.
template <class Real, int Vectors>
__global__ void __launch_bounds__(transposed_warps* warp_size)
    subtract_transposed(const __grid_constant__ accel_operation op) {
  const Offset i = blockIdx.x % op.rows;
  const Offset first = blockIdx.x / op.rows * Vectors;
  Scalar sums[Vectors] = {};
#pragma unroll 4
  for (Offset k = thread(); k < op.depth; k += transposed_warps * warp_size) {
    const Scalar entry = data_of<Real>(op.a)[i * op.a.stride + k];
#pragma unroll
    for (int v = 0; v < Vectors; ++v) {
      sums[v] += entry * data_of(op.b)[min(first + v, op.columns - 1) * op.b.stride + k];
    }
  }
  __shared__ Scalar parts[Vectors][transposed_warps];
#pragma unroll
  for (int v = 0; v < Vectors; ++v) {
    const Scalar sum = warp_sum(sums[v]);
    if (lane() == 0) parts[v][warp()] = sum;
  }
  __syncthreads();
  if (thread() >= Vectors || first + thread() >= op.columns) return;
  Scalar sum = 0;
  for (const Scalar part : parts[thread()]) sum += part;
  data_of(op.c)[(first + thread()) * op.c.stride + i] -= sum;
}

/// A block solves one vector, with a thread for each row. Its warps take turns: one solves its own
/// rows, and the later ones then subtract them. Counted from the end, L^T is a lower triangle too.
template <class Real, bool transposed>
__global__ void __launch_bounds__(most_substituted_rows)
    substitute(const __grid_constant__ accel_operation op) {
  const auto n = static_cast<int>(op.rows);
  const auto entry = [&](int i, int j) -> Scalar {
    return data_of<Real>(
        op.a)[transposed ? (n - 1 - i) * op.a.stride + (n - 1 - j) : j * op.a.stride + i];
  };
  const int i = thread();
  Scalar* const place = data_of(op.c) + blockIdx.x * op.c.stride + (transposed ? n - 1 - i : i);
  const Scalar scale = i < n ? 1 / entry(i, i) : 0;
  Scalar x = i < n ? *place : 0;

  __shared__ Scalar solved[most_substituted_rows];
  for (int turn = 0; turn < warps(); ++turn) {
    const int first = turn * warp_size;
    Scalar row[warp_size];
#pragma unroll
    for (int j = 0; j < warp_size; ++j) row[j] = first + j < i && i < n ? entry(i, first + j) : 0;
    if (warp() == turn) {
#pragma unroll
      for (int j = 0; j < warp_size; ++j) {
        const Scalar known = from_lane(x * scale, j);
        if (j < lane()) x -= row[j] * known;
      }
      x *= scale;
      solved[i] = x;
    }
    __syncthreads();
    if (warp() <= turn) continue;
    Scalar sum = 0;
#pragma unroll
    for (int j = 0; j < warp_size; ++j) sum += row[j] * solved[first + j];
    x -= sum;
  }
  if (i < n) *place = x;
}

template <class Real, int Vectors>
Launch launch_for(const accel_operation& op) {
  const auto groups = static_cast<int>(divide_up(op.columns, Vectors));
  const auto rows = static_cast<int>(op.rows);
  if (op.kind == ACCEL_SUBTRACT_TRANSPOSED) {
    return {subtract_transposed<Real, Vectors>,
            {groups * rows, transposed_warps * warp_size, 0},
            false,
            op};
  }
  return {subtract_product<Real, Vectors>,
          {groups * divide_up(rows, warp_size), product_warps * warp_size, 0},
          false,
          op};
}

template <class Real>
Launch product_for(const accel_operation& op) {
  return op.columns == 1 ? launch_for<Real, 1>(op) : launch_for<Real, vectors_at_once>(op);
}

template <class Real>
auto substitution_for(const accel_operation& op) {
  return op.kind == ACCEL_SUBSTITUTE ? substitute<Real, false> : substitute<Real, true>;
}

}  // namespace

Launch launch_vector_product(const accel_operation& op) {
  return op.a.is_single != 0 ? product_for<float>(op) : product_for<Scalar>(op);
}

Launch launch_substitution(const accel_operation& op) {
  return {op.a.is_single != 0 ? substitution_for<float>(op) : substitution_for<Scalar>(op),
          {static_cast<int>(op.columns), static_cast<int>(round_up(op.rows, warp_size)), 0},
          false,
          op};
}

}  // namespace accel
