// The factorization of a wave's tiled fronts, in one launch. It is left-looking: a block sums the
// products of the panel's earlier columns as they become ready, assembles, and then factors or
// solves, so that every tile is written once.

#include "kernels/assembly.cuh"
#include "kernels/launch.cuh"
#include "kernels/row_maps.cuh"
#include "kernels/shared_cholesky.cuh"
#include "kernels/split_product.cuh"
#include "kernels/stopwatch.cuh"
#include "kernels/tile_solve.cuh"

namespace accel {
namespace {

/// The work on a task of `Tiles` tiles.
template <class Real, int Tiles, bool Signed>
class TileTask {
 public:
  __device__ TileTask(const DeviceTree& tree, const Front& front, Task task, Stopwatch& stopwatch)
      : tree_(tree),
        front_(front),
        task_(task),
        stopwatch_(stopwatch),
        columns_(front.span(task.column_tile)) {}

  __device__ void run() {
    const int strips = min(task_.column_tile, front_.pivot_tiles());
    // Small terms are lost against a large entry, so assembly comes late. But in a panel the last
    // strip is what everything waits for, and assembly is better done meanwhile.
    const int before_assembly = in_panel() ? max(strips - 1, 0) : strips;
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
      multiply(pass == 0 ? Span{0, before_assembly} : Span{before_assembly, strips});
      if (pass == 0) assemble();
    }

    if (Tiles == 1 && in_panel() && on_diagonal(0)) {
      factor();
    } else {
      if (in_panel()) solve();
      store();
    }
    if (in_panel()) announce();
    stopwatch_.lap(Work::assembly);
  }

 private:
  [[nodiscard]] __device__ Real* arena() const {
    return tree_.arena_of<Real>();
  }
  [[nodiscard]] __device__ bool in_panel() const {
    return columns_.begin < front_.width;
  }
  [[nodiscard]] __device__ Span rows(int t) const {
    return front_.span(task_.row_tile + t);
  }

  [[nodiscard]] __device__ bool on_diagonal(int t) const {
    return task_.row_tile + t == task_.column_tile;
  }

  /// The row of tiles that a product's operand comes from: the task's own, and then its column's.
  [[nodiscard]] __device__ int operand_tile(int t) const {
    return t < Tiles ? task_.row_tile + t : task_.column_tile;
  }

  /// Waits until this many tiles of each operand's row are done, from operand `first` on. Returns
  /// how many are.
  __device__ int wait_for(int count, int first) {
    __shared__ int ready;
    if (warp() == 0) {
      const int* const progress =
          tree_.progress + front_.first_tile + operand_tile(max(first, min(lane(), Tiles)));
      int seen = 0;
      while (seen < count) seen = __reduce_min_sync(whole_warp, load_acquire(progress));
      if (lane() == 0) ready = seen;
    }
    __syncthreads();
    stopwatch_.lap(Work::waiting);
    return ready;
  }

  __device__ void announce() const {
    __syncthreads();
    if (thread() < Tiles) {
      store_release(tree_.progress + front_.first_tile + task_.row_tile + thread(),
                    task_.column_tile + 1);
    }
  }

  /// The order of the sums does not depend on how many strips are found ready at a time.
  __device__ void multiply(Span strips) {
    while (strips.size() > 0) {
      const int first = strips.begin * tile_size;
      strips.begin = min(strips.end, wait_for(strips.begin + 1, 0));
      BasicPanelRows<Real> operands[Tiles + 1];
#pragma unroll
      for (int t = 0; t <= Tiles; ++t) {
        const Span span = front_.span(operand_tile(t));
        operands[t] = {arena() + front_.panel.column(first) + front_.panel_row(span.begin),
                       span.size(), front_.panel.stride_at(first), front_.panel.drop};
      }
      const int depth = min(strips.begin * tile_size, front_.width) - first;
      if constexpr (is_single<Real>) {
        SplitProduct<Tiles>::subtract(tiles_, operands, depth);
      } else {
        const Signs signs{tree_.diagonal + front_.first_column + first, 1};
        TileProduct<Tiles, Signed>::template subtract<Rows::paired>(
            tiles_, operands, depth, [] {}, signs);
      }
      stopwatch_.lap(!in_panel()                             ? Work::update
                     : task_.row_tile < front_.pivot_tiles() ? Work::potrf
                                                             : Work::trsm);
    }
  }

  __device__ void assemble() {
    int tiles[Tiles + 1];
#pragma unroll
    for (int t = 0; t <= Tiles; ++t) tiles[t] = operand_tile(Tiles - t);
    for_each_child(tree_, front_, tiles, [&](const Child& child, const auto& row_maps) {
      extend_add(child.update, row_maps);
    });
    if (front_.is_crowded()) add_stored();
    if (in_panel()) {
#pragma unroll
      for (int t = 0; t < Tiles; ++t) add_entries_to(t);
    }
    stopwatch_.lap(Work::assembly);
  }

  /// The extend-add, in which each thread gathers its own values. Memory latency is what limits it,
  /// so a thread starts many loads before it uses one. The row maps are in the operands' reverse
  /// order.
  __device__ void extend_add(Layout update, const RowMap (&row_maps)[Tiles + 1]) {
    int rows[2 * Tiles];
    OwnColumns reached[2 * Tiles];
#pragma unroll
    for (int i = 0; i < 2 * Tiles; ++i) {
      const int row = RegisterTile::row(i % 2);
      rows[i] = source_of(row_maps[Tiles - i / 2], row);
      reached[i] = {rows[i] < 0 ? 0 : row_maps[0].mask, row, on_diagonal(i / 2)};
    }
    constexpr int batch = RegisterTile::own_columns / 2;
#pragma unroll
    for (int first = 0; first < RegisterTile::own_columns; first += batch) {
      bool any = false;
#pragma unroll
      for (const OwnColumns& columns : reached) any |= columns.has_any(first, batch);
      if (!__any_sync(whole_warp, any)) continue;
      // The batch has a column of the tile for each lane to look up.
      const Real* const start =
          arena() + update.column(source_of(row_maps[0], first / batch * warp_size + lane()));
      Real values[batch][2 * Tiles];
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        const Real* const source = from_lane(start, RegisterTile::column(j));
#pragma unroll
        for (int i = 0; i < 2 * Tiles; ++i) {
          values[j][i] = reached[i].has(first + j) ? __ldg(source + rows[i]) : 0;
        }
      }
#pragma unroll
      for (int j = 0; j < batch; ++j) {
#pragma unroll
        for (int i = 0; i < 2 * Tiles; ++i) tiles_[i / 2].at(i % 2, first + j) += values[j][i];
      }
    }
  }

  __device__ void add_entries_to(int t) {
    const Offset bucket = front_.bucket(task_.row_tile + t, task_.column_tile);
    if (tree_.bucket_start[bucket] == tree_.bucket_start[bucket + 1]) return;
    const auto tile = shared_tile<Real>();
    tiles_[t].for_each([&](Real value, int i, int j) { tile(i, j) = value; });
    __syncthreads();
    add_entries(tree_, front_, bucket, rows(t).begin, columns_.begin, tile);
    __syncthreads();
    tiles_[t].for_each([&](Real& value, int i, int j) { value = tile(i, j); });
    __syncthreads();
  }

  __device__ void factor() {
    const auto tile = shared_tile<Real>();
    const int size = columns_.size();
    const Scalar shift = __ldg(tree_.shift);
    tiles_[0].for_each([&](Real value, int i, int j) {
      const int pivot = columns_.begin + min(j, size - 1);
      tile(i, j) = i == j ? value + stored<Real>(tree_, front_, pivot, pivot, shift) : value;
    });
    __syncthreads();
    const int first = front_.first_column + columns_.begin;
    eliminate_in_shared<Signed>(tile, size, size, tree_.diagonal + first,
                                pivoting_from<Signed>(tree_, first), [](bool) {});
    stopwatch_.lap(Work::potrf);

    const int i = 2 * lane();
    Real* const target = arena() + front_.at(columns_.begin, columns_.begin) + i;
    const int stride = front_.stride_at(columns_.begin);
    for (int j = warp(); i < size && j < min(size, i + 2); j += tile_threads / warp_size) {
      *reinterpret_cast<Pair<Real>*>(target + Offset{j} * stride) =
          *reinterpret_cast<const Pair<Real>*>(&tile(i, j));
    }
  }

  __device__ void solve() {
    wait_for(task_.column_tile + 1, Tiles);
    load_triangle(arena() + front_.at(columns_.begin, columns_.begin),
                  front_.stride_at(columns_.begin), columns_.size(), shared_tile<Real>());
    substitute_rows(tiles_, shared_tile<Real>(), columns_.size());
    if constexpr (Signed) sign_columns(tiles_, shared_tile<Real>());
    stopwatch_.lap(task_.row_tile < front_.pivot_tiles() ? Work::potrf : Work::trsm);
  }

  /// Calls visit(value, its place in the front) for the thread's values, in rows that are rounded
  /// up to a multiple.
  template <class Visit>
  __device__ void for_each_place(int multiple, const Visit& visit) {
    const int stride = front_.stride_at(columns_.begin);
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
      Real* const corner = arena() + front_.at(rows(t).begin, columns_.begin);
      const int height = divide_up(rows(t).size(), multiple) * multiple;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int row = RegisterTile::row(half);
        const OwnColumns stored(row < height ? OwnColumns::first_bits(columns_.size()) : 0, row,
                                on_diagonal(t));
#pragma unroll
        for (int j = 0; j < RegisterTile::own_columns; ++j) {
          if (!stored.has(j)) continue;
          visit(tiles_[t].at(half, j), corner + Offset{RegisterTile::column(j)} * stride + row);
        }
      }
    }
  }

  /// The loads pass by the first cache, where the sum would stay in place of the final tile.
  __device__ void add_stored() {
    for_each_place(1, [](Real& value, const Real* place) { value += __ldcg(place); });
  }

  /// The rows that pad a column to 16 bytes are stored too. They hold zeros, since nothing was
  /// added to them.
  __device__ void store() {
    for_each_place(16 / sizeof(Real), [](Real value, Real* place) { *place = value; });
  }

  const DeviceTree& tree_;
  const Front& front_;
  Task task_;
  Stopwatch& stopwatch_;
  Span columns_;
  BasicRegisterTile<Real> tiles_[Tiles];
};

template <class Real, int MostTiles, bool Signed>
__global__ void __launch_bounds__(tile_threads, 4 / MostTiles)
    factor_tiles(const __grid_constant__ DeviceTree tree, FactorTiles step, WaveClock* clock) {
  __shared__ Task task;
  __shared__ Front front;
  Stopwatch stopwatch(clock, 4 * MostTiles);
  if (thread() == 0) {
    task = tree.tasks[step.tasks.first + atomicAdd(tree.counters + step.counter, 1)];
    front = tree.fronts[task.front];
  }
  __syncthreads();
  if constexpr (MostTiles == 2) {
    if (task.tiles == 2) return TileTask<Real, 2, Signed>(tree, front, task, stopwatch).run();
  }
  TileTask<Real, 1, Signed>(tree, front, task, stopwatch).run();
}

template <class Real, bool Signed>
cudaError_t prepare() {
  const cudaError_t status = grant_shared(factor_tiles<Real, 1, Signed>, product_bytes<Real, 1>);
  return status != cudaSuccess
             ? status
             : grant_shared(factor_tiles<Real, 2, Signed>, product_bytes<Real, 2>);
}

template <class Real, bool Signed>
Launch launch_for(const FactorTiles& step, const DeviceTree& tree, WaveClock* clock) {
  const auto kernel = step.paired ? factor_tiles<Real, 2, Signed> : factor_tiles<Real, 1, Signed>;
  const int bytes = step.paired ? product_bytes<Real, 2> : product_bytes<Real, 1>;
  return {kernel, {step.tasks.count, tile_threads, bytes}, false, tree, step, clock};
}

}  // namespace

cudaError_t prepare_tiles() {
  return prepare<Scalar, false>();
}

cudaError_t prepare_signed_tiles() {
  return prepare<Scalar, true>();
}

cudaError_t prepare_single_tiles() {
  return prepare<float, false>();
}

Launch launch_of(const FactorTiles& step, const DeviceTree& tree, WaveClock* clock) {
  return with_form(tree, [&](auto real, auto is_signed) {
    return launch_for<decltype(real), is_signed()>(step, tree, clock);
  });
}

}  // namespace accel
