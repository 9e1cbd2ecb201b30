#include "kernels/sweep.cuh"

// Substitution through small fronts: a warp for each front and each few right-hand sides.
namespace accel {
namespace {

constexpr int block_warps = 4;
constexpr int most_columns = 4;

/// A lane holds rows lane, lane + 32 and so on.
constexpr int rows_per_lane = tallest_small_front / warp_size;

/// Columns of L that are loaded together, ahead of the chain of dependent steps.
constexpr int batch = 4;

__device__ int row_of(int slot) {
  return slot * warp_size + lane();
}

/// Loads this lane's part of L under the diagonal, in `batch` columns from `first`.
template <int Slots>
__device__ void load_columns(const DeviceTree& tree, const Front& front, int first,
                             Scalar (&l)[batch][Slots]) {
  const Scalar* const columns = tree.arena + front.panel.column(first);
  const int stride = front.panel.stride_at(first);
#pragma unroll
  for (int b = 0; b < batch; ++b) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      const int i = row_of(slot);
      const bool exists = first + b < min(front.width, i) && i < front.height();
      l[b][slot] = exists ? columns[b * stride + front.panel_row(i)] : 0;
    }
  }
}

template <int Slots, int Columns>
__device__ void assemble(const DeviceTree& tree, const Front& front,
                         const FrontVectors<Columns>& vectors, Scalar (&x)[Slots][Columns]) {
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) vectors.load_b(vectors.outer_row(row_of(slot)), x[slot]);
  constexpr int at_once = children_at_once(Columns);
  for (int first = 0; first < front.child_count; first += at_once) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      if (row_of(slot) >= front.height()) break;
      const int tile = front.tile_of(row_of(slot));
      Offset items[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const int c = min(first + i, front.child_count - 1);
        const Offset item = update_item(tree.children[front.first_child + c].rows,
                                        tree.landings[front.landings(tile) + c],
                                        row_of(slot) - front.span(tile).begin);
        items[i] = c == first + i ? item : -1;
      }
      vectors.add_updates(items, x[slot]);
    }
  }
}

template <int Slots, int Columns>
__device__ void forward(const DeviceTree& tree, const Front& front,
                        const FrontVectors<Columns>& vectors) {
  Scalar x[Slots][Columns];
  assemble(tree, front, vectors, x);
#pragma unroll
  for (int pivots = 0; pivots < Slots; ++pivots) {
    const Scalar scale = vectors.reciprocal_pivot(row_of(pivots));
    const int end = min(front.width, (pivots + 1) * warp_size);
    for (int first = pivots * warp_size; first < end; first += batch) {
      Scalar l[batch][Slots];
      load_columns(tree, front, first, l);
#pragma unroll
      for (int i = 0; i < batch * Columns; ++i) {
        const int b = i / Columns;
        const int r = i % Columns;
        const Scalar solved = from_lane(x[pivots][r] * scale, (first + b) % warp_size);
#pragma unroll
        for (int slot = pivots; slot < Slots; ++slot) x[slot][r] -= l[b][slot] * solved;
      }
    }
#pragma unroll
    for (Scalar& value : x[pivots]) value *= scale;
    if (row_of(pivots) < front.height()) vectors.store_forward(row_of(pivots), x[pivots]);
  }
}

template <int Slots, int Columns>
__device__ void backward(const DeviceTree& tree, const Front& front,
                         const FrontVectors<Columns>& vectors) {
  int rows[Slots];
  Scalar x[Slots][Columns];
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    rows[slot] = vectors.row_of_l(row_of(slot), front.height());
    vectors.load_y(row_of(slot), x[slot]);
  }
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    if (row_of(slot) >= front.width) vectors.await_x(rows[slot], x[slot]);
  }
#pragma unroll
  for (int pivots = Slots - 1; pivots >= 0; --pivots) {
    const int outer_row = vectors.outer_row(row_of(pivots));
    const Scalar scale = vectors.reciprocal_pivot(row_of(pivots));
    const int last = min(front.width, (pivots + 1) * warp_size) - 1;
    for (int first = last / batch * batch; first >= pivots * warp_size; first -= batch) {
      Scalar l[batch][Slots];
      load_columns(tree, front, first, l);
#pragma unroll
      for (int i = batch * Columns - 1; i >= 0; --i) {
        const int b = i / Columns;
        const int r = i % Columns;
        Scalar known = 0;
#pragma unroll
        for (int slot = pivots; slot < Slots; ++slot) known += l[b][slot] * x[slot][r];
        known = warp_sum(known);
        if (row_of(pivots) == first + b) x[pivots][r] = (x[pivots][r] - known) * scale;
      }
    }
    if (row_of(pivots) < front.width) vectors.store_solution(row_of(pivots), outer_row, x[pivots]);
  }
}

template <Direction direction, int Slots, int Columns>
__device__ void sweep(const DeviceTree& tree, const Front& front,
                      const FrontVectors<Columns>& vectors) {
  if constexpr (direction == Direction::forward) {
    forward<Slots>(tree, front, vectors);
  } else {
    backward<Slots>(tree, front, vectors);
  }
}

ACCEL_SHARED int groups_of(int columns) {
  return (columns + most_columns - 1) / most_columns;
}

template <Direction direction, int Columns>
__global__ void __launch_bounds__(block_warps* warp_size, Columns == 1 ? 6 : 4)
    sweep_small(const __grid_constant__ DeviceTree tree, const __grid_constant__ DeviceVectors all,
                SweepSmall step) {
  const int groups = groups_of(all.columns);
  const Offset item = Offset{take_ticket(all.counters + step.counter)} * block_warps + warp();
  if (item / groups >= step.tasks.count) return;
  const Front front = tree.fronts[tree.tasks[step.tasks.first + item / groups].front];
  const Offset size = front.panel.column(front.width - 1) + front.panel.stride - front.panel.start;
  for (int i = lane() * scalars_per_line; i < size; i += warp_size * scalars_per_line) {
    prefetch(tree.arena + front.panel.start + i);
  }
  const FrontVectors<Columns> vectors(tree, all, front, static_cast<int>(item % groups) * Columns);
  if (front.height() <= warp_size) {
    sweep<direction, 1>(tree, front, vectors);
  } else if (front.height() <= 2 * warp_size) {
    sweep<direction, 2>(tree, front, vectors);
  } else {
    sweep<direction, rows_per_lane>(tree, front, vectors);
  }
}

auto kernel_for(Direction direction, int columns) {
  constexpr Direction ahead = Direction::forward;
  constexpr Direction back = Direction::backward;
  if (columns == 1) return direction == ahead ? sweep_small<ahead, 1> : sweep_small<back, 1>;
  return direction == ahead ? sweep_small<ahead, most_columns> : sweep_small<back, most_columns>;
}

}  // namespace

cudaError_t prepare_small_sweeps() {
  return for_each_sweep([](Direction direction, int columns) {
    return grant_shared(kernel_for(direction, columns), 0);
  });
}

void launch(const SweepSmall& step, const DeviceTree& tree, const DeviceVectors& vectors,
            cudaStream_t stream) {
  const auto kernel = kernel_for(step.direction, vectors.columns);
  const Offset items = Offset{step.tasks.count} * groups_of(vectors.columns);
  const auto blocks = static_cast<unsigned>((items + block_warps - 1) / block_warps);
  kernel<<<blocks, block_warps * warp_size, 0, stream>>>(tree, vectors, step);
}

}  // namespace accel
