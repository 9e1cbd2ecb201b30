// The update of a process's blocks of a shared front, in one launch. They form a staircase, whose
// columns each have a place and a first row of their own.

#include "kernels/launch.cuh"
#include "kernels/operations.hpp"
#include "kernels/split_product.cuh"

namespace accel {
namespace {

/// Fewer blocks than this leave multiprocessors idle, and so each takes one tile instead of two.
constexpr Offset least_paired_blocks = 256;

/// Operands are read 16 bytes at a time, so one that starts in between is taken from an earlier
/// row.
ACCEL_SHARED int skew_of(const accel_operand& operand) {
  const auto bytes = static_cast<int>(reinterpret_cast<std::uintptr_t>(operand.data) % 16);
  return bytes / static_cast<int>(operand.is_single != 0 ? sizeof(float) : sizeof(Scalar));
}

ACCEL_SHARED int blocks_down(const accel_operation& op, int tiles) {
  return static_cast<int>(divide_up(op.rows + skew_of(op.a), tiles * tile_size));
}

template <class Real>
__device__ BasicPanelRows<Real> rows_from(const accel_operand& operand, int first, Offset count) {
  return {data_of<Real>(operand) + first, static_cast<int>(min(count - first, Offset{tile_size})),
          static_cast<int>(operand.stride), 0};
}

/// A block takes `Tiles` tiles that lie one above the other.
template <class Real, int Tiles>
__global__ void __launch_bounds__(tile_threads, 2)
    subtract_staircase(const __grid_constant__ accel_operation op) {
  const int down = blocks_down(op, Tiles);
  const int first_row = static_cast<int>(blockIdx.x) % down * Tiles * tile_size - skew_of(op.a);
  const int first_column = static_cast<int>(blockIdx.x) / down * tile_size - skew_of(op.b);
  const auto rows = static_cast<int>(op.rows);
  const auto top_of = [&](int j) {
    return op.tops == nullptr ? 0 : max(static_cast<int>(op.tops[j] - op.first_row), 0);
  };
  if (top_of(max(first_column, 0)) >= min(first_row + Tiles * tile_size, rows)) return;

  __shared__ Offset places[tile_size];
  __shared__ int tops[tile_size];
  if (thread() < tile_size) {
    const int j = first_column + thread();
    const bool exists = j >= 0 && j < op.columns;
    tops[thread()] = exists ? top_of(j) : rows;
    places[thread()] = exists && op.c.columns != nullptr ? op.c.columns[j] : j * op.c.stride;
  }

  BasicRegisterTile<Real> sums[Tiles];
  BasicPanelRows<Real> operands[Tiles + 1];
#pragma unroll
  for (int t = 0; t < Tiles; ++t)
    operands[t] = rows_from<Real>(op.a, first_row + t * tile_size, rows);
  operands[Tiles] = rows_from<Real>(op.b, first_column, op.columns);
  if constexpr (is_single<Real>) {
    SplitProduct<Tiles, false>::subtract(sums, operands, op.depth);
  } else {
    TileProduct<Tiles>::template subtract<Rows::paired>(sums, operands, op.depth, [] {});
  }

  const auto for_each_entry = [&](const auto& visit) {
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
      sums[t].for_each([&](Real& sum, int i, int j) {
        const int row = first_row + t * tile_size + i;
        if (row >= tops[j] && row < rows) visit(sum, data_of<Real>(op.c)[places[j] + row]);
      });
    }
  };
  for_each_entry([](Real& sum, const Real& entry) { sum += entry; });
  for_each_entry([](const Real& sum, Real& entry) { entry = sum; });
}

template <class Real>
cudaError_t prepare() {
  const cudaError_t status = grant_shared(subtract_staircase<Real, 1>, product_bytes<Real, 1>);
  return status != cudaSuccess ? status
                               : grant_shared(subtract_staircase<Real, 2>, product_bytes<Real, 2>);
}

template <class Real>
Launch launch_for(const accel_operation& op) {
  const int across = tiles_in(static_cast<int>(op.columns) + skew_of(op.b));
  const int tiles = Offset{blocks_down(op, 2)} * across < least_paired_blocks ? 1 : 2;
  const int bytes = tiles == 1 ? product_bytes<Real, 1> : product_bytes<Real, 2>;
  return {tiles == 1 ? subtract_staircase<Real, 1> : subtract_staircase<Real, 2>,
          {blocks_down(op, tiles) * across, tile_threads, bytes},
          false,
          op};
}

}  // namespace

cudaError_t prepare_staircase() {
  const cudaError_t status = prepare<Scalar>();
  return status != cudaSuccess ? status : prepare<float>();
}

Launch launch_staircase(const accel_operation& op) {
  return op.c.is_single != 0 ? launch_for<float>(op) : launch_for<Scalar>(op);
}

}  // namespace accel
