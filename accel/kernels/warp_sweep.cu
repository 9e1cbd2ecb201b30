#include "kernels/launch.cuh"
#include "kernels/sweep.cuh"

// Substitution through the light fronts, with a warp for each task and each few right-hand sides.
// These tasks are short and mostly wait for memory, so it takes thousands at once to keep it busy.
namespace accel {
namespace {

constexpr int block_warps = 4;
constexpr int most_columns = 4;

/// The blocks, or the couplings, whose loads a lane starts together.
constexpr int batch = 4;

/// A warp's shared memory.
template <int Columns>
struct alignas(16) SharedStorage {
  /// What a step multiplies.
  Scalar known[Columns * vector_stride];
  /// The products so far.
  Scalar taken[Columns * vector_stride];
  Front front;
};

template <class Real, Direction direction, int Columns>
class WarpSweep {
  using Tiles = SweptTiles<Real, direction>;
  using Rows = Scalar[2][Columns];

 public:
  __device__ WarpSweep(const DeviceTree& tree, const DeviceVectors& vectors,
                       SharedStorage<Columns>& storage, int tile, int first_column)
      : tiles_(tree, storage.front, tile),
        vectors_(tree, vectors, storage.front, first_column),
        tile_(tile),
        known_{storage.known, vector_stride},
        taken_{storage.taken, vector_stride} {}

  __device__ void run() const {
    const int first = tiles_.own().begin + 2 * lane();
    const int outer_rows[2] = {vectors_.outer_row(first), vectors_.outer_row(first + 1)};
    const double2 pivots = tiles_.load_pivots();
    Rows x;
    vectors_.template assemble<direction>(tile_, 2 * lane(), outer_rows, x);
    if (tiles_.steps() > 0) subtract_products(x);
    if (tiles_.has_pivots()) substitute({1 / pivots.x, 1 / pivots.y}, x);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (first + i >= tiles_.own().end) break;
      vectors_.template store<direction>(first + i, outer_rows[i], x[i]);
    }
  }

 private:
  __device__ static void share(const Rows& rows, SharedMatrix to) {
#pragma unroll
    for (int i = 0; i < 2 * Columns; ++i) to(2 * lane() + i % 2, i / 2) = rows[i % 2][i / 2];
  }

  __device__ void subtract_products(Rows& x) const {
    share({}, taken_);
    const auto row_of_l = [&](int step, int i) {
      if (step == tiles_.steps()) return -1;
      return vectors_.row_of_l(tiles_.other(step).begin + 2 * lane() + i, tiles_.other(step).end);
    };
    int rows[2] = {row_of_l(0, 0), row_of_l(0, 1)};
    for (int step = 0; step < tiles_.steps(); ++step) {
      RowPlace places[2];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        places[i] = vectors_.template known<direction>(rows[i]);
        rows[i] = row_of_l(step + 1, i);
      }
      Rows values;
      vectors_.await(places, values);
      share(values, known_);
      __syncwarp();
      multiply(step);
      __syncwarp();
    }
#pragma unroll
    for (int i = 0; i < 2 * Columns; ++i) x[i % 2][i / 2] -= taken_(2 * lane() + i % 2, i / 2);
  }

  __device__ void multiply(int step) const {
#pragma unroll 1
    for (int own = 0; own < tiles_.own().size(); own += product_rows) {
      Fragment sum{};
#pragma unroll 1
      for (int other = 0; other < tiles_.other(step).size(); other += 8 * batch) {
        Pair<Real> blocks[batch][2];
        tiles_.load_blocks(step, own, other, blocks);
        Tiles::template add_product<Columns>(blocks, known_, other, 0, sum);
      }
      Tiles::template for_each_sum<Columns>(
          sum, own, 0, [&](Scalar value, int row, int column) { taken_(row, column) += value; });
    }
  }

  __device__ void substitute(double2 scale, Rows& x) const {
#pragma unroll
    for (int i = 0; i < 2 * Columns; ++i) x[i % 2][i / 2] *= i % 2 == 0 ? scale.x : scale.y;
    const int batches = divide_up(tiles_.pairs(), batch);
#pragma unroll 1
    for (int b = 0; b < batches; ++b) {
      const int first = batch * Tiles::in_order(b, batches);
      Coupling couplings[batch];
      tiles_.load_couplings(first, couplings);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int k = Tiles::in_order(i, batch);
        Tiles::eliminate(first + k, Tiles::scaled(couplings[k], first + k, scale), x);
      }
    }
  }

  Tiles tiles_;
  FrontVectors<Columns, is_single<Real>> vectors_;
  int tile_;
  SharedMatrix known_;
  SharedMatrix taken_;
};

ACCEL_SHARED int groups_of(int columns) {
  return divide_up(columns, most_columns);
}

template <class Real, Direction direction, int Columns>
__global__ void __launch_bounds__(block_warps* warp_size, Columns == 1 ? 5 : 4)
    warp_sweep(const __grid_constant__ DeviceTree tree,
               const __grid_constant__ DeviceVectors vectors, Sweep step) {
  __shared__ SharedStorage<Columns> storages[block_warps];
  take_turn(tree, vectors, step, [&](int ticket) {
    const int groups = Columns == 1 ? 1 : groups_of(vectors.columns);
    const Offset item = Offset{ticket} * block_warps + warp();
    if (item / groups >= step.tasks.count) return;
    const Task task = tree.tasks[step.tasks.first + item / groups];
    SharedStorage<Columns>& storage = storages[warp()];
    if (lane() == 0) storage.front = tree.fronts[task.front];
    __syncwarp();
    const int first_column = static_cast<int>(item % groups) * Columns;
    if (direction == Direction::forward && task.tiles == 0) {
      return FrontVectors<Columns>(tree, vectors, storage.front, first_column)
          .sum_row(task.row_tile);
    }
    WarpSweep<Real, direction, Columns>(tree, vectors, storage, task.row_tile, first_column).run();
  });
}

template <class Real>
auto kernel_for(Direction direction, int columns) {
  constexpr Direction ahead = Direction::forward;
  constexpr Direction back = Direction::backward;
  if (columns == 1)
    return direction == ahead ? warp_sweep<Real, ahead, 1> : warp_sweep<Real, back, 1>;
  return direction == ahead ? warp_sweep<Real, ahead, most_columns>
                            : warp_sweep<Real, back, most_columns>;
}

}  // namespace

cudaError_t prepare_warp_sweeps() {
  return for_each_sweep([](Direction direction, int columns) {
    return grant_shared(kernel_for<Scalar>(direction, columns), 0);
  });
}

Launch launch_by_warps(const Sweep& step, const DeviceTree& tree, const DeviceVectors& vectors) {
  const auto kernel =
      (tree.is_single() ? kernel_for<float> : kernel_for<Scalar>)(step.direction, vectors.columns);
  const Offset items = Offset{step.tasks.count} * groups_of(vectors.columns);
  const auto blocks = static_cast<int>(divide_up(items, block_warps));
  return {kernel,
          {blocks, block_warps * warp_size, 0},
          step.overlaps && can_overlap(kernel),
          tree,
          vectors,
          step};
}

}  // namespace accel
