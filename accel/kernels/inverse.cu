// Selected inversion. Let Z be the inverse in a front's rows and columns, J a strip of its pivots,
// T the later rows, and Y = M(T, J) M(J, J)^-1. Then
//
//     Z(T, J) = -Z(T, T) Y,    Z(J, J) = M(J, J)^-T S M(J, J)^-1 - Z(J, T) Y.
//
// The parent has Z in the rows below the pivots, so the strips follow from the last to the first.

#include "kernels/inverse.hpp"
#include "kernels/launch.cuh"
#include "kernels/tile_solve.cuh"

namespace accel {
namespace {

/// A task, and the front that it is for.
struct Place {
  __device__ void find(const DeviceTree& tree, const DeviceInverse& inverse, Offset number) {
    task = inverse.tasks[number];
    front = tree.fronts[task.front];
    own = inverse.fronts[task.front];
  }

  [[nodiscard]] __device__ int start(int tile) const { return own.index(front.span(tile).begin); }
  [[nodiscard]] __device__ int size(int tile) const { return front.span(tile).size(); }
  [[nodiscard]] __device__ Offset square(int i, int j) const {
    return own.square + Offset{j} * own.side + i;
  }
  [[nodiscard]] __device__ Offset strips(int i, int j) const {
    return own.strips + Offset{j} * own.strips_stride() + i;
  }

  Task task;
  Front front;
  InverseFront own;
};

__device__ int even(int count) {
  return count + count % 2;
}

__global__ void __launch_bounds__(tile_threads)
    gather_squares(const __grid_constant__ DeviceTree tree, DeviceInverse inverse, Run tasks) {
  Place place{};
  place.find(tree, inverse, tasks.first + blockIdx.x);
  const InverseFront parent = inverse.fronts[place.own.parent];
  const int* const positions = tree.parent_positions + place.front.rows;
  const int below = place.front.below;
  const int first = place.own.strips_stride();
  for (int j = place.task.column_tile + warp(); j < place.task.column_tile + place.task.tiles;
       j += warps()) {
    const Scalar* const from =
        inverse.workspace + parent.square + Offset{parent.index(positions[j])} * parent.side;
    Scalar* const to = inverse.workspace + place.square(first, first + j);
    // The loads of several rows are under way together.
    constexpr int batch = 4;
    for (int top = lane(); top < even(below); top += batch * warp_size) {
      Scalar values[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int i = top + k * warp_size;
        values[k] = i < below ? from[parent.index(__ldg(positions + i))] : 0;
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (top + k * warp_size < even(below)) to[top + k * warp_size] = values[k];
      }
    }
  }
}

/// With its rows and columns reversed, the transpose of a lower triangle is a lower one. So a solve
/// with that, for reversed columns, multiplies by M(J, J)^-1.
///
/// The diagonal tile gets W = M(J, J)^-T, and the square's gets -W S. The first term of Z(J, J) is
/// then a product like the others.
__global__ void __launch_bounds__(tile_threads, 4)
    solve_strips(const __grid_constant__ DeviceTree tree, DeviceInverse inverse, Run tasks) {
  __shared__ Place place;
  if (thread() == 0) place.find(tree, inverse, tasks.first + blockIdx.x);
  __syncthreads();
  const Front& front = place.front;
  const Span columns = front.span(place.task.column_tile);
  const int width = columns.size();
  const int stride = front.stride_at(columns.begin);
  const auto reversed = [&](int j) { return j < width ? width - 1 - j : j; };
  load_triangle(tree.arena + front.at(columns.end - 1, columns.end - 1), -1, width, shared_tile(),
                -stride);
  for (int tile = place.task.row_tile; tile < place.task.row_tile + place.task.tiles; ++tile) {
    const bool is_diagonal = tile == place.task.column_tile;
    const int height = place.size(tile);
    if (RegisterTile::first_row() >= height) continue;
    const Scalar* const m = tree.arena + front.at(front.span(tile).begin, columns.begin);
    RegisterTile x[1];
    x[0].for_each([&](Scalar& value, int i, int j) {
      if (i >= height || j >= width) return;
      value =
          is_diagonal ? Scalar{i == reversed(j) ? 1.0 : 0.0} : m[Offset{reversed(j)} * stride + i];
    });
    substitute_rows(x, shared_tile(), width);
    Scalar* const strips = inverse.workspace + place.strips(columns.begin, place.start(tile));
    Scalar* const square = inverse.workspace + place.square(columns.begin, columns.begin);
    x[0].for_each([&](Scalar value, int i, int j) {
      if (i >= height || j >= even(width)) return;
      strips[Offset{i} * place.own.strips_stride() + reversed(j)] = value;
      if (is_diagonal)
        square[Offset{i} * place.own.side + reversed(j)] =
            -times_sign_of(shared_tile()(reversed(i), tile_size), value);
    });
  }
}

/// Computes `Tiles` tiles of a square, and their images.
template <int Tiles>
class SquareTask {
 public:
  __device__ SquareTask(const DeviceTree& tree, const DeviceInverse& inverse, const Place& place)
      : tree_(tree),
        inverse_(inverse),
        place_(place),
        front_(place.front),
        column_(place.task.column_tile) {}

  __device__ void run() {
    const bool is_diagonal = place_.task.row_tile == column_;
    const int last = is_diagonal ? column_ : column_ + 1;
    // The nearest tiles are the last to be ready.
#pragma unroll 1
    for (int end = front_.tiles(); end > last;) {
      const int segment = end > front_.pivot_tiles() ? front_.pivot_tiles() : last;
      const int ready = wait_for(end - 1, segment);
      // A short tile goes alone, so that the sums do not depend on how many are found ready.
      const int begin = place_.size(end - 1) < tile_size ? end - 1 : end - ready;
      multiply(begin, end);
      end = begin;
    }
    store(is_diagonal);
    __syncthreads();
    if (thread() < Tiles)
      store_release(progress() + place_.task.row_tile + thread(), front_.pivot_tiles() - column_);
    if (Tiles == 1 && is_diagonal) deliver();
  }

 private:
  [[nodiscard]] __device__ int* progress() const {
    return inverse_.progress + front_.first_tile;
  }

  [[nodiscard]] __device__ bool is_ready(int k) const {
    bool all = true;
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
      const int i = place_.task.row_tile + t;
      const int needed = k == column_ ? 0 : front_.pivot_tiles() - min(i, k);
      all &= needed <= 0 || load_acquire(progress() + max(i, k)) >= needed;
    }
    return all;
  }

  /// Waits for the operands in this column of tiles. Returns how many columns are ready, from there
  /// down to `least`.
  __device__ int wait_for(int k, int least) const {
    __shared__ int ready;
    if (warp() == 0) {
      int count = 0;
      while (k - count >= least) {
        const int own = k - count - lane();
        const unsigned missing = __ballot_sync(whole_warp, own < least || !is_ready(own));
        count += missing == 0 ? warp_size : __ffs(static_cast<int>(missing)) - 1;
        if (missing != 0 && count > 0) break;
      }
      if (lane() == 0) ready = count;
    }
    __syncthreads();
    return ready;
  }

  /// It goes through these columns of tiles backward.
  __device__ void multiply(int begin, int end) {
    const int last = place_.start(end - 1) + place_.size(end - 1) - 1;
    PanelRows operands[Tiles + 1];
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
      const int i = place_.task.row_tile + t;
      operands[t] = {inverse_.workspace + place_.square(place_.start(i), last), place_.size(i),
                     -place_.own.side, 0};
    }
    operands[Tiles] = {inverse_.workspace + place_.strips(place_.start(column_), last),
                       place_.size(column_), -place_.own.strips_stride(), 0};
    TileProduct<Tiles>::template subtract<Rows::paired>(tiles_, operands,
                                                        last + 1 - place_.start(begin), [] {});
  }

  /// The rows that pad hold zeros, since those of the operands do.
  __device__ void store(bool is_diagonal) {
    const int width = place_.size(column_);
    const int side = place_.own.side;
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
      const int tile = place_.task.row_tile + t;
      const int height = place_.size(tile);
      Scalar* const corner =
          inverse_.workspace + place_.square(place_.start(tile), place_.start(column_));
      Scalar* const image =
          inverse_.workspace + place_.square(place_.start(column_), place_.start(tile));
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int i = RegisterTile::row(half);
#pragma unroll
        for (int k = 0; k < RegisterTile::own_columns; ++k) {
          const int j = RegisterTile::column(k);
          if (i < even(height) && j < width) corner[Offset{j} * side + i] = tiles_[t].at(half, k);
          if (k % 2 == 0 && !is_diagonal && i < height && j < width) {
            *reinterpret_cast<double2*>(image + Offset{i} * side + j) = {tiles_[t].at(half, k),
                                                                         tiles_[t].at(half, k | 1)};
          }
        }
      }
    }
  }

  /// The strip is done once its diagonal tile is.
  __device__ void deliver() const {
    const auto entry_at = [&](int i, int j) {
      return __ldcg(inverse_.workspace + place_.square(i, j));
    };
    const int left = place_.start(column_);
    if (const int j = left + thread();
        inverse_.diagonal != nullptr && thread() < place_.size(column_))
      inverse_.diagonal[tree_.permutation[front_.first_column + j]] = entry_at(j, j);
    const bool is_whole = place_.own.has_one_bucket != 0;
    if (inverse_.entries == nullptr || (is_whole && column_ > 0)) return;
    // A whole front's bucket has all of the threads, and a tile's has a warp.
    const int first = is_whole ? 0 : column_ + warp();
    for (int tile = first; tile < (is_whole ? 1 : front_.tiles()); tile += warps()) {
      const Offset bucket = front_.bucket(tile, column_);
      const Offset end = tree_.bucket_start[bucket + 1];
      for (Offset p = tree_.bucket_start[bucket] + (is_whole ? thread() : lane()); p < end;
           p += is_whole ? tile_threads : warp_size) {
        const Entry entry = tree_.entries[p];
        inverse_.entries[entry.source()] = entry_at(
            place_.own.index(front_.span(tile).begin + entry.row()), left + entry.column());
      }
    }
  }

  const DeviceTree& tree_;
  const DeviceInverse& inverse_;
  const Place& place_;
  const Front& front_;
  int column_;
  RegisterTile tiles_[Tiles];
};

template <int MostTiles>
__global__ void __launch_bounds__(tile_threads, 4 / MostTiles)
    fill_squares(const __grid_constant__ DeviceTree tree,
                 const __grid_constant__ DeviceInverse inverse, Run tasks, int wave) {
  __shared__ Place place;
  if (thread() == 0) place.find(tree, inverse, tasks.first + atomicAdd(inverse.taken + wave, 1));
  __syncthreads();
  if constexpr (MostTiles == 2) {
    if (place.task.tiles == 2) return SquareTask<2>(tree, inverse, place).run();
  }
  SquareTask<1>(tree, inverse, place).run();
}

constexpr int triangle_bytes = bytes_of<Scalar>(Offset{tile_size + 2} * (tile_size + 1));

}  // namespace

cudaError_t prepare_inverse() {
  const cudaError_t status = grant_shared(fill_squares<1>, TileProduct<1>::shared_bytes);
  return status != cudaSuccess ? status
                               : grant_shared(fill_squares<2>, TileProduct<2>::shared_bytes);
}

void launch_inverse_wave(const DeviceTree& tree, const DeviceInverse& inverse,
                         const InversePlan::Wave& wave, int number, cudaStream_t stream) {
  if (wave.gathers.count > 0)
    gather_squares<<<wave.gathers.count, tile_threads, 0, stream>>>(tree, inverse, wave.gathers);
  solve_strips<<<wave.strips.count, tile_threads, triangle_bytes, stream>>>(tree, inverse,
                                                                            wave.strips);
  const auto kernel = wave.is_paired ? fill_squares<2> : fill_squares<1>;
  const int bytes = wave.is_paired ? TileProduct<2>::shared_bytes : TileProduct<1>::shared_bytes;
  kernel<<<wave.products.count, tile_threads, bytes, stream>>>(tree, inverse, wave.products,
                                                               number);
}

}  // namespace accel
