// Sums over the rows of A, for the guides and the residuals of a plan with rows. The order of each
// sum is fixed, and maxima have none, so the bits repeat.

#include "kernels/kernels.hpp"
#include "kernels/long_sum.cuh"

namespace accel {
namespace {

constexpr int block_threads = 256;

/// The lanes that share a short row.
constexpr int team_size = 4;

__device__ Offset global_thread(const DeviceTree& tree) {
  return Offset{tree.block()} * block_threads + thread();
}

/// A block for each long row, and then a team for each row.
dim3 grid_for(const DeviceTree& tree, const DeviceRows& rows, int columns = 1) {
  return tree.grid(
      rows.long_count + static_cast<int>(divide_up(Offset{tree.n} * team_size, block_threads)),
      columns);
}

template <int Lanes>
__device__ LongSum sum_of_lanes(LongSum sum) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    sum.add({__shfl_down_sync(whole_warp, sum.sum, distance),
             __shfl_down_sync(whole_warp, sum.lost, distance)});
  }
  return sum;
}

/// Calls add(sum, row, column, value) for each entry of A without its shifts, and then
/// finish(sum, row) once for each row.
template <class Add, class Finish>
__device__ void sum_rows(const DeviceTree& tree, const DeviceRows& rows, const Add& add,
                         const Finish& finish) {
  const auto part_of = [&](int row, int first, int step) {
    LongSum sum{};
    const Offset end = rows.start[row + 1];
#pragma unroll 2
    for (Offset p = rows.start[row] + first; p < end; p += step) {
      const RowEntry entry = rows.entries[p];
      add(sum, row, entry.column(), tree.values[entry.source()]);
    }
    return sum;
  };
  if (tree.block() < rows.long_count) {
    __shared__ LongSum of_warps[block_threads / warp_size];
    const int row = rows.long_rows[tree.block()];
    LongSum sum = sum_of_lanes<warp_size>(part_of(row, thread(), block_threads));
    if (lane() == 0) of_warps[warp()] = sum;
    __syncthreads();
    if (thread() != 0) return;
    for (int w = 1; w < block_threads / warp_size; ++w) sum.add(of_warps[w]);
    return finish(sum, row);
  }
  const Offset team = (global_thread(tree) - Offset{rows.long_count} * block_threads) / team_size;
  const auto row = static_cast<int>(min(team, Offset{tree.n}));
  const bool is_short = row < tree.n && rows.start[row + 1] - rows.start[row] <= longest_short_row;
  const int seat = thread() % team_size;
  const LongSum sum = sum_of_lanes<team_size>(is_short ? part_of(row, seat, team_size) : LongSum{});
  if (is_short && seat == 0) finish(sum, row);
}

__device__ Scalar shift_of(const DeviceTree& tree, const DeviceRows& rows, int row) {
  return *tree.shift + (tree.is_single() ? 0 : accel_shift_for(tree.rule, rows.signs[row]));
}

__device__ Scalar scale_of(const DeviceRows& rows, Offset row) {
  return rows.scales != nullptr ? rows.scales[row] : 1;
}

/// The bits of a magnitude are in its order, and those of NaN come last.
__device__ void raise_to(Scalar* largest, Scalar value) {
  const auto bits = static_cast<unsigned long long>(__double_as_longlong(value)) << 1 >> 1;
  if (bits > static_cast<unsigned long long>(__double_as_longlong(load_relaxed(largest)))) {
    atomicMax(reinterpret_cast<unsigned long long*>(largest), bits);
  }
}

__global__ void take_guides(const __grid_constant__ DeviceTree tree, accel_pivot_rule rule,
                            const Scalar* by_row) {
  const Offset j = global_thread(tree);
  if (j == 0) *tree.rule = rule;
  if (j < tree.n) tree.guides[j] = by_row[tree.permutation[j]];
}

__global__ void find_guides(const __grid_constant__ DeviceTree tree, accel_pivot_rule rule,
                            const std::int8_t* signs, PerMember<Scalar> scales) {
  const Offset j = global_thread(tree);
  if (j == 0) *tree.rule = rule;
  if (j >= tree.n) return;
  const int sign = signs != nullptr ? signs[tree.permutation[j]] : 0;
  const Offset source = tree.diagonal_sources[j];
  const Scalar diagonal =
      (source < 0 ? 0 : tree.values[source]) + (*tree.shift + accel_shift_for(&rule, sign));
  tree.guides[j] = diagonal != 0       ? accel_guide(sign, diagonal, 0)
                   : scales != nullptr ? accel_guide(sign, 0, scales[tree.permutation[j]])
                                       : NAN;
}

__global__ void find_norms(const __grid_constant__ DeviceTree tree, DeviceRows rows) {
  const auto add = [&](LongSum& sum, int row, int column, Scalar value) {
    const Scalar shift = row == column ? shift_of(tree, rows, row) : 0;
    sum.add(fabs(value + shift) * scale_of(rows, column));
    if (shift != 0) sum.add(-fabs(shift) * scale_of(rows, row));
  };
  sum_rows(tree, rows, add, [&](LongSum sum, int row) {
    sum.add(fabs(shift_of(tree, rows, row)) * scale_of(rows, row));
    rows.norms[row] = sum.value();
  });
}

__global__ void find_scales(const __grid_constant__ DeviceTree tree, DeviceRows rows,
                            PerMember<Scalar> scales) {
  const auto add = [&](LongSum& sum, int row, int column, Scalar value) {
    if (value != 0 && row != column) sum.sum += fabs(value) / rows.norms[column];
  };
  sum_rows(tree, rows, add, [&](LongSum sum, int row) { scales[row] = rows.norms[row] * sum.sum; });
}

__device__ Scalar* column_of(const Correction::Vectors& vectors) {
  return vectors.data + Offset{blockIdx.z} * vectors.stride;
}

__global__ void add_correction(const __grid_constant__ DeviceTree tree, DeviceRows rows,
                               Correction step) {
  const Offset i = global_thread(tree);
  if (i >= tree.n) return;
  const Scalar sum = column_of(step.r)[i] + (step.is_first ? 0 : column_of(step.x)[i]);
  column_of(step.x)[i] = sum;
  raise_to(&step.misfits[blockIdx.z].x_norm, sum / scale_of(rows, i));
}

__global__ void find_residual(const __grid_constant__ DeviceTree tree, DeviceRows rows,
                              Correction step) {
  const Scalar* const known = column_of(step.x);
  const auto add = [&](LongSum& sum, int /*row*/, int column, Scalar value) {
    sum.add_product(-value, known[column]);
  };
  sum_rows(tree, rows, add, [&](LongSum sum, int row) {
    const Scalar given = column_of(step.b)[row];
    sum.add_product(-shift_of(tree, rows, row), known[row]);
    sum.add(given);
    const Scalar residual = column_of(step.r)[row] = sum.value();
    accel_misfit& misfit = step.misfits[blockIdx.z];
    const Scalar error =
        residual == 0 ? 0 : residual / (rows.norms[row] * misfit.x_norm + fabs(given));
    raise_to(&misfit.error, error);
    if (step.worst != nullptr) raise_to(step.worst, error);
    raise_to(&misfit.residual_norm, residual);
    raise_to(&misfit.b_norm, given);
    raise_to(&misfit.a_norm, rows.norms[row]);
  });
}

int blocks_for(int rows) {
  return static_cast<int>(divide_up(Offset{rows}, block_threads));
}

}  // namespace

void launch_take_guides(const DeviceTree& tree, const accel_pivot_rule& rule, const Scalar* by_row,
                        cudaStream_t stream) {
  take_guides<<<tree.grid(blocks_for(tree.n)), block_threads, 0, stream>>>(tree, rule, by_row);
}

void launch_find_guides(const DeviceTree& tree, const accel_pivot_rule& rule,
                        const std::int8_t* signs, PerMember<Scalar> scales, cudaStream_t stream) {
  find_guides<<<tree.grid(blocks_for(tree.n)), block_threads, 0, stream>>>(tree, rule, signs,
                                                                           scales);
}

void launch_find_norms(const DeviceTree& tree, const DeviceRows& rows, cudaStream_t stream) {
  find_norms<<<grid_for(tree, rows), block_threads, 0, stream>>>(tree, rows);
}

void launch_find_scales(const DeviceTree& tree, const DeviceRows& rows, PerMember<Scalar> scales,
                        cudaStream_t stream) {
  find_scales<<<grid_for(tree, rows), block_threads, 0, stream>>>(tree, rows, scales);
}

void launch_correct(const DeviceTree& tree, const DeviceRows& rows, const Correction& correction,
                    cudaStream_t stream) {
  const int columns = correction.columns;
  add_correction<<<tree.grid(blocks_for(tree.n), columns), block_threads, 0, stream>>>(tree, rows,
                                                                                       correction);
  find_residual<<<grid_for(tree, rows, columns), block_threads, 0, stream>>>(tree, rows,
                                                                             correction);
}

}  // namespace accel
