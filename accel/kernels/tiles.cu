#include "kernels/assembly.cuh"
#include "kernels/shared_cholesky.cuh"
#include "kernels/tile_product.cuh"

namespace accel {
namespace {

/// Square shares need the fewest loads. A solve needs each row within one warp instead.
using SquareShares = TileProduct<2, 4>;
using RowShares = TileProduct<1, 8>;
constexpr int shared_bytes = SquareShares::shared_bytes;

/// Once a product is done, its pipeline's memory holds a tile.
__device__ SharedMatrix shared_tile() {
  return {shared_scalars(), tile_size + 2};
}

/// A block forms one tile of a front and writes it once.
__global__ void __launch_bounds__(tile_threads, 4)
    form_tiles(DeviceTree tree, const Task* tasks, bool eliminate) {
  const Task task = tasks[blockIdx.x];
  const Front front = tree.fronts[task.front];
  const Span rows = front.span(task.row_tile);
  const Span columns = front.span(task.column_tile);
  const bool in_panel = columns.begin < front.width;
  const bool on_diagonal = task.row_tile == task.column_tile;
  const SharedMatrix tile = shared_tile();

  SquareShares product;
  product.add({tree.arena + front.at(rows.begin, 0), rows.size()},
              {tree.arena + front.at(columns.begin, 0), columns.size()}, front.panel_stride,
              eliminate ? min(columns.begin, front.width) : 0);
  product.for_each([&](Scalar value, int i, int j) { tile(i, j) = -value; });
  __syncthreads();

  if (in_panel) {
    add_entries(tree, front.bucket(task.row_tile, task.column_tile), tile);
    __syncthreads();
  }
  for (int c = 0; c < front.child_count; ++c) {
    const Child child = tree.children[front.first_child + c];
    const Span from_rows = rows_in_tile(tree, front, c, task.row_tile);
    const Span from_columns = rows_in_tile(tree, front, c, task.column_tile);
    if (from_rows.size() == 0 || from_columns.size() == 0) continue;
    extend_add(tree, child, from_rows, from_columns, tile, rows.begin, columns.begin);
    __syncthreads();
  }

  if (eliminate && in_panel && on_diagonal) {
    eliminate_in_shared(tile, rows.size(), rows.size(),
                        tree.diagonal + front.first_column + rows.begin);
  }

  // Two rows at a time. Strides are even, so an odd last row has padding after it.
  const int i = 2 * lane();
  const int stride = in_panel ? front.panel_stride : front.update_stride;
  Scalar* const target = tree.arena + front.at(rows.begin, columns.begin) + i;
  const int end = i >= rows.size() ? 0 : on_diagonal ? min(columns.size(), i + 2) : columns.size();
  for (int j = warp(); j < end; j += tile_threads / warp_size) {
    *reinterpret_cast<double2*>(target + Offset{j} * stride) =
        *reinterpret_cast<const double2*>(&tile(i, j));
  }
}

/// Loads a factored diagonal tile as substitution wants it: the strictly lower triangle negated,
/// zeros elsewhere, and the reciprocal pivots in an extra column.
__device__ void load_triangle(const DeviceTree& tree, const Front& front, Span pivots,
                              SharedMatrix l) {
  constexpr int batch = 16;
  const int i = thread() % tile_size;
  const Scalar* const source = tree.arena + front.at(pivots.begin, pivots.begin) + i;
  for (int first = thread() / tile_size; first < tile_size; first += 2 * batch) {
    Scalar value[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int j = first + 2 * b;
      value[b] = j < i && i < pivots.size() ? source[Offset{j} * front.panel_stride] : 0;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) l(i, first + 2 * b) = -value[b];
  }
  if (thread() < tile_size) {
    l(i, tile_size) = i < pivots.size() ? 1 / source[Offset{i} * front.panel_stride] : 0;
  }
}

/// x = x L^-T by substitution, for the 16 rows that a warp holds. Nothing is inverted but pivots,
/// so it is backward stable.
__device__ void substitute_rows(Fragment (&x)[8], SharedMatrix l, int width) {
#pragma unroll
  for (int strip = 0; strip < 8; ++strip) {
    const int first = 8 * strip;
    if (first >= width) break;
    auto& own = x[strip].at;
    const int columns[2] = {first + Fragment::column(0), first + Fragment::column(1)};
    // Four neighbouring lanes share a row of the strip.
#pragma unroll
    for (int p = 0; p < 7; ++p) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Scalar solved =
            from_lane(own[half][p % 2] * l(first + p, tile_size), lane() / 4 * 4 + p / 2);
        own[half][0] += solved * l(columns[0], first + p);
        own[half][1] += solved * l(columns[1], first + p);
      }
    }
    // The order of a product's inner index is free, so the strip serves as an operand as it lies.
#pragma unroll
    for (int item = 0; item < 2; ++item) {
      own[0][item] *= l(columns[item], tile_size);
      own[1][item] *= l(columns[item], tile_size);
#pragma unroll
      for (int later = strip + 1; later < 8; ++later) {
        x[later].add_product(own[0][item], own[1][item],
                             l(8 * later + Fragment::row(0), columns[item]));
      }
    }
  }
}

/// A block solves `blocks` consecutive tiles of one row of a panel.
__global__ void __launch_bounds__(tile_threads, 3)
    solve_tiles(DeviceTree tree, const Task* tasks, int blocks) {
  const Task task = tasks[blockIdx.x];
  const Front front = tree.fronts[task.front];
  const Span rows = front.span(task.row_tile);
  const int first = task.column_tile * tile_size;

  for (int block = 0; block < blocks; ++block) {
    const Span columns = front.span(task.column_tile + block);
    Scalar* const tile = tree.arena + front.at(rows.begin, columns.begin);
    const auto exists = [&](int i, int j) { return i < rows.size() && j < columns.size(); };

    RowShares x;
    x.add({tree.arena + front.at(rows.begin, first), rows.size()},
          {tree.arena + front.at(columns.begin, first), columns.size()}, front.panel_stride,
          columns.begin - first);
    x.for_each([&](Scalar& value, int i, int j) {
      value = exists(i, j) ? tile[Offset{j} * front.panel_stride + i] - value : 0;
    });
    load_triangle(tree, front, columns, shared_tile());
    __syncthreads();
    if (RowShares::first_row() < rows.size()) {
      substitute_rows(x.fragments[0], shared_tile(), columns.size());
    }
    x.for_each([&](Scalar value, int i, int j) {
      if (exists(i, j)) tile[Offset{j} * front.panel_stride + i] = value;
    });
    __syncthreads();
  }
}

}  // namespace

cudaError_t prepare_tiles() {
  constexpr auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  const cudaError_t status = cudaFuncSetAttribute(form_tiles, limit, shared_bytes);
  return status != cudaSuccess ? status : cudaFuncSetAttribute(solve_tiles, limit, shared_bytes);
}

void launch(const FormTiles& step, const DeviceTree& tree, cudaStream_t stream) {
  form_tiles<<<step.tasks.count, tile_threads, shared_bytes, stream>>>(
      tree, tree.tasks + step.tasks.first, step.eliminate);
}

void launch(const SolveTiles& step, const DeviceTree& tree, cudaStream_t stream) {
  solve_tiles<<<step.tasks.count, tile_threads, shared_bytes, stream>>>(
      tree, tree.tasks + step.tasks.first, step.blocks);
}

}  // namespace accel
