#include "kernels/assembly.cuh"
#include "kernels/sweep.cuh"

// Substitution through tiled fronts, a whole wave in one launch. A block streams its row or column
// of tiles, and waits on the front's progress counter for each part of the vector that it needs.
// Blocks take their tasks from a counter, so whatever a block waits for has already started.
namespace accel {
namespace {

constexpr int block_warps = 8;
constexpr int warp_columns = tile_size / block_warps;

/// A thread's part of a tile: rows lane and lane + 32 of its warp's columns.
struct TileShare {
  __device__ static int row(int half) { return lane() + half * warp_size; }
  __device__ static int column(int c) { return warp() * warp_columns + c; }

  /// Loads what lies strictly under the front's diagonal, and zeros for the rest.
  __device__ TileShare(const DeviceTree& tree, const Front& front, Span rows, Span columns) {
    const Scalar* const source = tree.arena + front.at(rows.begin, columns.begin);
#pragma unroll
    for (int c = 0; c < warp_columns; ++c) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int i = row(half);
        const int j = column(c);
        const bool exists =
            i < rows.size() && j < columns.size() && columns.begin + j < rows.begin + i;
        at[c][half] = exists ? source[Offset{j} * front.panel_stride + i] : 0;
      }
    }
  }

  Scalar at[warp_columns][2];
};

/// How many of a front's pivot tiles are solved, in the order of the sweep.
class Progress {
 public:
  __device__ explicit Progress(int* counter) : counter_(counter) {}

  __device__ void wait_for(int tiles) {
    while (seen_ < tiles) seen_ = load_acquire(counter_);
  }

  /// Called by the whole warp that stored the tile's solution.
  __device__ void announce(int tiles) const {
    __syncwarp();
    if (lane() == 0) store_release(counter_, tiles);
  }

 private:
  int* counter_;
  int seen_ = 0;
};

struct Scratch {
  /// The diagonal tile as triangle[pivot][row that depends on it].
  Scalar triangle[tile_size][tile_size + 1];
  Scalar assembled[tile_size];
  Scalar sums[block_warps][tile_size];
  int ticket;
};

template <Direction direction>
__device__ void load_triangle(const DeviceTree& tree, const Front& front, Span pivots,
                              Scratch& scratch) {
  const TileShare share(tree, front, pivots, pivots);
#pragma unroll
  for (int c = 0; c < warp_columns; ++c) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int i = TileShare::row(half);
      const int j = TileShare::column(c);
      (direction == Direction::forward ? scratch.triangle[j][i] : scratch.triangle[i][j]) =
          share.at[c][half];
    }
  }
}

/// One warp solves with the diagonal tile. `scale` holds the reciprocal pivots of its rows.
template <Direction direction>
__device__ void substitute(const Scratch& scratch, int size, const Scalar (&scale)[2],
                           Scalar (&x)[2]) {
  constexpr bool forward = direction == Direction::forward;
#pragma unroll
  for (int pass = 0; pass < 2; ++pass) {
    const int half = forward ? pass : 1 - pass;
    const int count = min(warp_size, size - half * warp_size);
#pragma unroll 8
    for (int step = 0; step < count; ++step) {
      const int owner = forward ? step : count - 1 - step;
      const Scalar* const dependents = scratch.triangle[half * warp_size + owner];
      const Scalar solved = from_lane(x[half] * scale[half], owner);
      x[0] -= dependents[TileShare::row(0)] * solved;
      x[1] -= dependents[TileShare::row(1)] * solved;
    }
  }
  x[0] *= scale[0];
  x[1] *= scale[1];
}

__device__ void forward(const DeviceTree& tree, const Front& front, int tile,
                        const FrontVector& vector, Progress progress, Scratch& scratch) {
  const Span rows = front.span(tile);
  const bool has_pivots = tile < front.pivot_tiles();
  if (has_pivots) load_triangle<Direction::forward>(tree, front, rows, scratch);
  const Scalar scale[2] = {vector.reciprocal_pivot(rows.begin + TileShare::row(0)),
                           vector.reciprocal_pivot(rows.begin + TileShare::row(1))};
  if (thread() < tile_size) {
    scratch.assembled[thread()] = vector.right_hand_side(rows.begin + thread());
  }
  for (int c = 0; c < front.child_count; ++c) {
    const Child child = tree.children[front.first_child + c];
    const Span from = rows_in_tile(tree, front, c, tile);
    if (from.size() == 0) continue;
    __syncthreads();
    if (thread() < from.size()) {
      vector.add_from(child, from.begin + thread(), scratch.assembled, rows.begin);
    }
  }

  Scalar sum[2] = {};
  for (int earlier = 0; earlier < min(tile, front.pivot_tiles()); ++earlier) {
    const Span columns = front.span(earlier);
    const TileShare share(tree, front, rows, columns);
    progress.wait_for(earlier + 1);
    const int j = columns.begin + TileShare::column(lane() % warp_columns);
    const Scalar known = j < columns.end ? vector.load(j) : 0;
#pragma unroll
    for (int c = 0; c < warp_columns; ++c) {
      const Scalar value = from_lane(known, c);
      sum[0] += share.at[c][0] * value;
      sum[1] += share.at[c][1] * value;
    }
  }
  scratch.sums[warp()][TileShare::row(0)] = sum[0];
  scratch.sums[warp()][TileShare::row(1)] = sum[1];
  __syncthreads();
  if (warp() != 0) return;

  Scalar x[2];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    x[half] = scratch.assembled[TileShare::row(half)];
    for (const auto& of_warp : scratch.sums) x[half] -= of_warp[TileShare::row(half)];
  }
  if (has_pivots) substitute<Direction::forward>(scratch, rows.size(), scale, x);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = rows.begin + TileShare::row(half);
    if (row < rows.end) vector.store_forward(row, x[half]);
  }
  if (has_pivots) progress.announce(tile + 1);
}

__device__ void backward(const DeviceTree& tree, const Front& front, int tile,
                         const FrontVector& vector, Progress progress, Scratch& scratch) {
  const Span columns = front.span(tile);
  const auto load_rows = [&](Span rows, int half) {
    const int row = rows.begin + TileShare::row(half);
    return row < rows.end ? vector.load(row) : 0;
  };
  load_triangle<Direction::backward>(tree, front, columns, scratch);
  const Scalar scale[2] = {vector.reciprocal_pivot(columns.begin + TileShare::row(0)),
                           vector.reciprocal_pivot(columns.begin + TileShare::row(1))};
  Scalar x[2] = {load_rows(columns, 0), load_rows(columns, 1)};

  Scalar sum[warp_columns] = {};
  for (int later = front.tiles() - 1; later > tile; --later) {
    const Span rows = front.span(later);
    const TileShare share(tree, front, rows, columns);
    progress.wait_for(front.pivot_tiles() - later);
    const Scalar known[2] = {load_rows(rows, 0), load_rows(rows, 1)};
#pragma unroll
    for (int c = 0; c < warp_columns; ++c) {
      sum[c] += share.at[c][0] * known[0] + share.at[c][1] * known[1];
    }
  }
#pragma unroll
  for (int c = 0; c < warp_columns; ++c) {
    const Scalar total = warp_sum(sum[c]);
    if (lane() == 0) scratch.assembled[TileShare::column(c)] = total;
  }
  __syncthreads();
  if (warp() != 0) return;

  x[0] -= scratch.assembled[TileShare::row(0)];
  x[1] -= scratch.assembled[TileShare::row(1)];
  substitute<Direction::backward>(scratch, columns.size(), scale, x);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = columns.begin + TileShare::row(half);
    if (row < columns.end) vector.store_solution(row, x[half]);
  }
  progress.announce(front.pivot_tiles() - tile);
}

template <Direction direction>
__global__ void __launch_bounds__(block_warps* warp_size, 3)
    sweep_tiles(DeviceTree tree, DeviceVectors vectors, const Task* tasks, int* counter) {
  __shared__ Scratch scratch;
  if (thread() == 0) scratch.ticket = atomicAdd(counter, 1);
  __syncthreads();
  // A tile's right-hand sides run side by side, so that all but the first find it in the cache.
  const Task task = tasks[scratch.ticket / vectors.columns];
  const int column = scratch.ticket % vectors.columns;
  const Front front = tree.fronts[task.front];
  const Offset part = 2 * column + (direction == Direction::forward ? 0 : 1);
  (direction == Direction::forward ? forward : backward)(
      tree, front, task.row_tile, FrontVector(tree, vectors, front, column),
      Progress(vectors.progress + part * tree.front_count + task.front), scratch);
}

}  // namespace

void launch(const SweepTiles& step, const DeviceTree& tree, const DeviceVectors& vectors,
            cudaStream_t stream) {
  const auto kernel = step.direction == Direction::forward ? sweep_tiles<Direction::forward>
                                                           : sweep_tiles<Direction::backward>;
  kernel<<<step.tasks.count * vectors.columns, block_warps * warp_size, 0, stream>>>(
      tree, vectors, tree.tasks + step.tasks.first, vectors.counters + step.counter);
}

}  // namespace accel
