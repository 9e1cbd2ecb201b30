#include "kernels/assembly.cuh"
#include "kernels/shared_cholesky.cuh"
#include "kernels/tile_product.cuh"
#include "kernels/tile_solve.cuh"

namespace accel {
namespace {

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
  product.add({tree.arena + front.at(rows.begin, 0), rows.size(), front.panel_stride},
              {tree.arena + front.at(columns.begin, 0), columns.size(), front.panel_stride},
              eliminate ? min(columns.begin, front.width) : 0, on_diagonal);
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
    x.add({tree.arena + front.at(rows.begin, first), rows.size(), front.panel_stride},
          {tree.arena + front.at(columns.begin, first), columns.size(), front.panel_stride},
          columns.begin - first, false);
    x.for_each([&](Scalar& value, int i, int j) {
      value = exists(i, j) ? tile[Offset{j} * front.panel_stride + i] - value : 0;
    });
    load_triangle(tree.arena + front.at(columns.begin, columns.begin), front.panel_stride,
                  columns.size(), shared_tile());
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
  const cudaError_t status = cudaFuncSetAttribute(form_tiles, limit, tile_shared_bytes);
  return status != cudaSuccess ? status
                               : cudaFuncSetAttribute(solve_tiles, limit, tile_shared_bytes);
}

void launch(const FormTiles& step, const DeviceTree& tree, cudaStream_t stream) {
  form_tiles<<<step.tasks.count, tile_threads, tile_shared_bytes, stream>>>(
      tree, tree.tasks + step.tasks.first, step.eliminate);
}

void launch(const SolveTiles& step, const DeviceTree& tree, cudaStream_t stream) {
  solve_tiles<<<step.tasks.count, tile_threads, tile_shared_bytes, stream>>>(
      tree, tree.tasks + step.tasks.first, step.blocks);
}

}  // namespace accel
