#include "kernels/sweep.cuh"
#include "kernels/tile_solve.cuh"

// Substitution through tiled fronts. A block streams a row of tiles going forward, and a column
// going back, straight from memory into the tensor cores. It then solves with the diagonal tile.
namespace accel {
namespace {

/// Shared memory holds the diagonal tile, and then buffers for a tile's rows of the vectors: two
/// that the products take turns with, and one for what is assembled.
constexpr int triangle_size = tile_size * (tile_size + 2);
constexpr int vector_stride = tile_size + 8;

ACCEL_SHARED constexpr int buffer_size(int columns) {
  return (columns + 1) / 2 * 2 * vector_stride;
}

template <Direction direction, int Columns>
class TileSweep {
  static constexpr bool forward = direction == Direction::forward;
  static constexpr int warp_count = tile_threads / warp_size;
  /// The columns of a thread while it loads, of a warp while it solves, and the groups of eight.
  static constexpr int loaded = (Columns + 1) / 2;
  static constexpr int solved = (Columns + warp_count - 1) / warp_count;
  static constexpr int groups = (Columns + 7) / 8;

  /// A thread's part of a tile of L.
  using Blocks = double2[8][2];

 public:
  __device__ TileSweep(const DeviceTree& tree, const DeviceVectors& vectors, const Front& front,
                       int tile)
      : tree_(tree),
        front_(front),
        loader_(tree, vectors, front, thread() / tile_size, 2),
        solver_(tree, vectors, front, warp(), warp_count),
        tile_(tile),
        own_(front.span(tile)),
        others_(forward ? min(tile, front.pivot_tiles()) : front.tiles() - 1 - tile) {}

  __device__ void run() const {
    const bool has_pivots = tile_ < front_.pivot_tiles();
    Blocks blocks = {};
    if (others_ > 0) load_blocks(0, blocks);
    if (has_pivots) {
      start_triangle<!forward>(tree_.arena + front_.at(own_.begin, own_.begin),
                               front_.stride_at(own_.begin), own_.size(), shared_tile());
    }
    const int first = own_.begin + 2 * lane();
    const Scalar scale[2] = {solver_.reciprocal_pivot(first), solver_.reciprocal_pivot(first + 1)};
    const int outer_rows[2] = {solver_.outer_row(first), solver_.outer_row(first + 1)};
    const SharedMatrix known = buffer(2);
    assemble(known);
    Fragment sums[groups] = {};
    multiply(blocks, sums);

    // The last product did not use this buffer.
    const SharedMatrix taken = buffer(others_ % 2);
    wait_for_copies<0>();
#pragma unroll
    for (int i = 0; i < 4 * groups; ++i) {
      const int column = 8 * (i / 4) + Fragment::column(i % 2);
      if (column < Columns)
        taken(product_row() + i / 2 % 2, column) = sums[i / 4].at[i / 2 % 2][i % 2];
    }
    __syncthreads();
    if (warp() >= Columns) return;

    Scalar x[2][solved];
#pragma unroll
    for (int i = 0; i < 2 * solved; ++i) {
      const int row = 2 * lane() + i % 2;
      const int column = warp() + i / 2 * warp_count;
      x[i % 2][i / 2] = (known(row, column) - taken(row, column)) * scale[i % 2];
    }
    if (has_pivots) substitute(scale, x);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (first + i >= own_.end) break;
      forward ? solver_.store_forward(first + i, x[i])
              : solver_.store_solution(first + i, outer_rows[i], x[i]);
    }
  }

 private:
  /// The first of the two rows that a lane has of the products.
  __device__ static int product_row() {
    return 16 * warp() + 2 * Fragment::row(0);
  }
  __device__ static int loaded_row() {
    return thread() % tile_size;
  }

  __device__ static SharedMatrix buffer(int number) {
    return {shared_scalars() + triangle_size + number * buffer_size(Columns), vector_stride};
  }

  __device__ static void share(const Scalar (&values)[loaded], SharedMatrix to) {
#pragma unroll
    for (int c = 0; c < loaded; ++c) to(loaded_row(), thread() / tile_size + 2 * c) = values[c];
  }

  /// The part of the vector that a step multiplies, in the order in which the parts are solved.
  [[nodiscard]] __device__ Span other(int step) const {
    return front_.span(forward ? step : front_.tiles() - 1 - step);
  }

  /// The order of a product's rows and of its inner index is free, so a thread takes blocks of 2 x
  /// 2 with each column in one load. L is read once, and must not push the vectors out of the
  /// cache.
  __device__ void load_blocks(int step, Blocks& blocks) const {
    const Span rows = forward ? own_ : other(step);
    const Span columns = forward ? other(step) : own_;
    const Scalar* const tile =
        tree_.arena + front_.panel.column(columns.begin) + front_.panel_row(rows.begin);
    const int stride = front_.panel.stride_at(columns.begin);
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      const int inner = 8 * (k / 2) + Fragment::column(0);
      const int i = forward ? product_row() : inner;
      const int j = (forward ? inner : product_row()) + k % 2;
      blocks[k / 2][k % 2] =
          i < rows.size() && j < columns.size()
              ? __ldcs(reinterpret_cast<const double2*>(tile + Offset{j} * stride + i))
              : double2{0, 0};
    }
  }

  __device__ void assemble(SharedMatrix to) const {
    Scalar values[loaded];
    if (forward) {
      loader_.load_b(loader_.outer_row(own_.begin + loaded_row()), values);
      add_children(values);
    } else {
      loader_.load_y(own_.begin + loaded_row(), values);
    }
    share(values, to);
  }

  __device__ void add_children(Scalar (&values)[loaded]) const {
    constexpr int at_once = children_at_once(Columns);
    Offset queue[at_once] = {};
    int count = 0;
    const auto push = [&](Offset item) {
#pragma unroll
      for (int i = 0; i < at_once; ++i) queue[i] = i + 1 < at_once ? queue[i + 1] : item;
      if (++count % at_once == 0) loader_.add_updates(queue, values);
    };
    for_each_child(tree_, front_, {tile_}, [&](const Child& child, const auto& landings) {
      push(update_item(child.rows, landings[0], loaded_row()));
    });
    for (int left = (at_once - count % at_once) % at_once; left > 0; --left) push(-1);
  }

  /// The blocks are those of the first step.
  __device__ void multiply(Blocks& blocks, Fragment (&sums)[groups]) const {
    const auto row_of_l = [&](int step) {
      if (forward || step >= others_) return -1;
      return loader_.row_of_l(other(step).begin + loaded_row(), other(step).end);
    };
    int row = row_of_l(0);
    for (int step = 0; step < others_; ++step) {
      const int next_row = row_of_l(step + 1);

      Scalar values[loaded];
      forward ? loader_.await_y(other(step).begin + loaded_row(), values)
              : loader_.await_x(row, values);
      row = next_row;
      const SharedMatrix known = buffer(step % 2);
      share(values, known);
      __syncthreads();
#pragma unroll
      for (int group = 0; group < groups; ++group) add_product(blocks, known, group, sums[group]);
      if (step + 1 < others_) load_blocks(step + 1, blocks);
    }
  }

  /// Each tile's product is summed on its own first. One running sum over a tall front would lose
  /// its many small terms.
  __device__ static void add_product(const Blocks& blocks, SharedMatrix known, int group,
                                     Fragment& sum) {
    const int column = min(8 * group + Fragment::row(0), Columns - 1);
    Fragment even{};
    Fragment odd{};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const auto& [left, right] = blocks[i];
      const double2 x = *reinterpret_cast<double2*>(&known(8 * i + Fragment::column(0), column));
      even.add_product(left.x, forward ? left.y : right.x, x.x);
      odd.add_product(forward ? right.x : left.y, right.y, x.y);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i)
      sum.at[i / 2][i % 2] += even.at[i / 2][i % 2] + odd.at[i / 2][i % 2];
  }

  /// A lane has two neighbouring rows, which have been scaled by their reciprocal pivots. It solves
  /// the second itself, so that only every other pivot waits for a trip between lanes.
  __device__ void substitute(const Scalar (&scale)[2], Scalar (&x)[2][solved]) const {
    constexpr int early = forward ? 0 : 1;
    constexpr int late = 1 - early;
    const SharedMatrix l = shared_tile();
    const Scalar coupling = l(2 * lane() + late, 2 * lane() + early) * scale[late];
    const int pairs = (own_.size() + 1) / 2;
#pragma unroll 4
    for (int step = 0; step < pairs; ++step) {
      const int owner = forward ? step : pairs - 1 - step;
      const double2 first = *reinterpret_cast<double2*>(&l(2 * lane(), 2 * owner + early));
      const double2 second = *reinterpret_cast<double2*>(&l(2 * lane(), 2 * owner + late));
#pragma unroll
      for (int c = 0; c < solved; ++c) {
        const Scalar u = from_lane(x[early][c], owner);
        const Scalar v = from_lane(fma(-coupling, x[early][c], x[late][c]), owner);
        x[0][c] = fma(-second.x * scale[0], v, fma(-first.x * scale[0], u, x[0][c]));
        x[1][c] = fma(-second.y * scale[1], v, fma(-first.y * scale[1], u, x[1][c]));
      }
    }
  }

  const DeviceTree& tree_;
  const Front& front_;
  FrontVectors<loaded> loader_;
  FrontVectors<solved> solver_;
  int tile_;
  Span own_;
  /// The tiles to multiply.
  int others_;
};

template <Direction direction, int Columns>
__global__ void __launch_bounds__(tile_threads, 3)
    sweep_tiles(const __grid_constant__ DeviceTree tree,
                const __grid_constant__ DeviceVectors vectors, SweepTiles step) {
  const int ticket = take_ticket(vectors.counters + step.counter);
  const Task task = tree.tasks[step.tasks.first + ticket];
  const Front front = tree.fronts[task.front];
  TileSweep<direction, Columns>(tree, vectors, front, task.row_tile).run();
}

auto kernel_for(Direction direction, int columns) {
  constexpr Direction ahead = Direction::forward;
  constexpr Direction back = Direction::backward;
  if (columns == 1) return direction == ahead ? sweep_tiles<ahead, 1> : sweep_tiles<back, 1>;
  return direction == ahead ? sweep_tiles<ahead, solve_columns> : sweep_tiles<back, solve_columns>;
}

int shared_bytes_for(int columns) {
  const int size = triangle_size + 3 * buffer_size(columns == 1 ? 1 : solve_columns);
  return static_cast<int>(bytes_of<Scalar>(size));
}

}  // namespace

cudaError_t prepare_tile_sweeps() {
  return for_each_sweep([](Direction direction, int columns) {
    return grant_shared(kernel_for(direction, columns), shared_bytes_for(columns));
  });
}

void launch(const SweepTiles& step, const DeviceTree& tree, const DeviceVectors& vectors,
            cudaStream_t stream) {
  const auto kernel = kernel_for(step.direction, vectors.columns);
  const int bytes = shared_bytes_for(vectors.columns);
  kernel<<<step.tasks.count, tile_threads, bytes, stream>>>(tree, vectors, step);
}

}  // namespace accel
