#pragma once

#include "kernels/front_vectors.cuh"
#include "kernels/launch.cuh"

// What the two kernels of substitution share. A task solves for the rows of one tile. It first
// streams a row of L's tiles going forward, or a column going back, from memory straight into the
// tensor cores, and then substitutes with the diagonal tile.
namespace accel {

/// A tile's rows of some vectors in shared memory. The padding keeps them free of bank conflicts.
constexpr int vector_stride = tile_size + 8;

/// The rows of a Fragment.
constexpr int product_rows = 16;

/// A lane solves for a pair of neighbouring rows. These are the entries of the diagonal tile by
/// which one pair's two unknowns, in the order in which they are found, act on a pair's rows.
struct Coupling {
  double2 early;
  double2 late;
};

/// A task's tiles of L, and the arithmetic with them, which is always in doubles.
template <class Real, Direction direction>
class SweptTiles {
 public:
  static constexpr bool forward = direction == Direction::forward;

  __device__ SweptTiles(const DeviceTree& tree, const Front& front, int tile)
      : tree_(tree),
        front_(front),
        own_(front.span(tile)),
        steps_(forward ? min(tile, front.pivot_tiles()) : front.tiles() - 1 - tile) {}

  [[nodiscard]] __device__ Span own() const { return own_; }
  [[nodiscard]] __device__ bool has_pivots() const { return !forward || own_.begin < front_.width; }
  [[nodiscard]] __device__ int pairs() const { return (own_.size() + 1) / 2; }

  /// Of `count` things that are numbered from the top, the one that has this turn.
  __device__ static int in_order(int turn, int count) { return forward ? turn : count - 1 - turn; }

  /// The number of tiles to multiply.
  [[nodiscard]] __device__ int steps() const { return steps_; }

  /// The positions that a step multiplies, in the order in which they are solved for.
  [[nodiscard]] __device__ Span other(int step) const {
    return front_.span(in_order(step, front_.tiles()));
  }

  /// Loads a warp's part of a step's tile: for product_rows own rows from `first_own`, and 8 Eights
  /// other positions from `first_other`. The order of both indices is free, so a lane takes blocks
  /// of 2 x 2 with each column in one load. L is read once, and must not push the vectors out of
  /// the cache.
  template <int Eights>
  __device__ void load_blocks(int step, int first_own, int first_other,
                              Pair<Real> (&blocks)[Eights][2]) const {
    const Span own{own_.begin + first_own + 2 * Fragment::row(0), own_.end};
    const Span inner{other(step).begin + first_other + Fragment::column(0), other(step).end};
    const Span rows = forward ? own : inner;
    const Span columns = forward ? inner : own;
    const int strip = forward ? other(step).begin : own_.begin;
    const int top = forward ? own_.begin : other(step).begin;
    const Offset stride = front_.panel.stride_at(strip);
    const Real* corner = tree_.arena_of<Real>() + front_.panel.column(strip) +
                         front_.panel_row(top) + (columns.begin - strip) * stride +
                         (rows.begin - top);
#pragma unroll
    for (int e = 0; e < Eights; ++e, corner += forward ? 8 * stride : 8) {
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        const bool exists =
            (forward ? 0 : 8 * e) < rows.size() && (forward ? 8 * e : 0) + j < columns.size();
        blocks[e][j] = exists ? __ldcs(reinterpret_cast<const Pair<Real>*>(corner + j * stride))
                              : Pair<Real>{0, 0};
      }
    }
  }

  /// Multiplies the blocks by the 8 columns of `known` from `first_column`, of which it has
  /// Columns. The product is summed on its own first, since one running sum over a tall front would
  /// lose its many small terms.
  template <int Columns, int Eights>
  __device__ static void add_product(const Pair<Real> (&blocks)[Eights][2], SharedMatrix known,
                                     int first_other, int first_column, Fragment& sum) {
    const int column = min(first_column + Fragment::row(0), Columns - 1);
    Fragment even{};
    Fragment odd{};
#pragma unroll
    for (int e = 0; e < Eights; ++e) {
      const double2 left = widened(blocks[e][0]);
      const double2 right = widened(blocks[e][1]);
      const double2 x =
          *reinterpret_cast<double2*>(&known(first_other + 8 * e + Fragment::column(0), column));
      even.add_product(left.x, forward ? left.y : right.x, x.x);
      odd.add_product(forward ? right.x : left.y, right.y, x.y);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      sum.at[i / 2][i % 2] += even.at[i / 2][i % 2] + odd.at[i / 2][i % 2];
    }
  }

  /// Calls visit(value, own row, column) for the lane's values of such a sum.
  template <int Columns, class Visit>
  __device__ static void for_each_sum(const Fragment& sum, int first_own, int first_column,
                                      const Visit& visit) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int column = first_column + Fragment::column(i % 2);
      if (column >= Columns) continue;
      visit(sum.at[i / 2][i % 2], first_own + 2 * Fragment::row(0) + i / 2, column);
    }
  }

  /// The diagonal of L in the lane's pair of rows, and 1 past the pivots.
  [[nodiscard]] __device__ double2 load_pivots() const {
    const int row = own_.begin + 2 * lane();
    const Scalar* const diagonal = tree_.diagonal + front_.first_column;
    return {row < front_.width ? diagonal[row] : 1, row + 1 < front_.width ? diagonal[row + 1] : 1};
  }

  /// How the pairs from `first` on act on the lane's.
  template <int Count>
  __device__ void load_couplings(int first, Coupling (&couplings)[Count]) const {
    const Offset stride = front_.panel.stride_at(own_.begin);
    const Real* const tile = tree_.arena_of<Real>() + front_.panel.column(own_.begin) + own_.begin;
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      const int i = 2 * (forward ? lane() : first + k);
      const int j = 2 * (forward ? first + k : lane());
      const auto load = [&](int column) {
        return column <= i && i < own_.size()
                   ? widened(__ldg(reinterpret_cast<const Pair<Real>*>(tile + column * stride + i)))
                   : double2{0, 0};
      };
      couplings[k] = {load(j), load(j + 1)};
    }
  }

  /// Turns what load_couplings gave for a pair into what `eliminate` takes.
  __device__ static Coupling scaled(Coupling loaded, int pair, double2 scale) {
    const double2 left{pair == lane() ? 0 : loaded.early.x, loaded.early.y};
    const double2 right = loaded.late;
    const Coupling turned =
        forward ? Coupling{left, right} : Coupling{{left.y, right.y}, {left.x, right.x}};
    return {{turned.early.x * scale.x, turned.early.y * scale.y},
            {turned.late.x * scale.x, turned.late.y * scale.y}};
  }

  /// A step of substitution, on rows that have been scaled by their reciprocal pivots. The pair's
  /// lane finds both of its unknowns, so only every other pivot waits for a trip between lanes.
  template <int Columns>
  __device__ static void eliminate(int pair, Coupling coupling, Scalar (&x)[2][Columns]) {
    constexpr int early = forward ? 0 : 1;
    const Scalar within = forward ? coupling.early.y : coupling.early.x;
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      const Scalar u = from_lane(x[early][c], pair);
      const Scalar v = from_lane(fma(-within, x[early][c], x[1 - early][c]), pair);
      x[0][c] = fma(-coupling.late.x, v, fma(-coupling.early.x, u, x[0][c]));
      x[1][c] = fma(-coupling.late.y, v, fma(-coupling.early.y, u, x[1][c]));
    }
  }

 private:
  const DeviceTree& tree_;
  const Front& front_;
  Span own_;
  int steps_;
};

/// Calls work(ticket) with the number of the block's turn in its launch. The next launch may start
/// once all blocks have one, since whatever it waits for is then under way.
template <class Work>
__device__ void take_turn(const DeviceTree& tree, const DeviceVectors& vectors, const Sweep& step,
                          const Work& work) {
  __shared__ int ticket;
  if (thread() == 0) ticket = atomicAdd(vectors.counters + step.counter, 1) + 1;
  let_next_kernel_start();
  __syncthreads();
  work(ticket);
  // So that waiting for this launch means waiting for the one before.
  if (ticket + 1 == tree.blocks()) wait_for_previous_kernel();
}

/// Calls prepare(direction, columns) for each version of a kernel, until one fails.
template <class Prepare>
cudaError_t for_each_sweep(const Prepare& prepare) {
  cudaError_t status = cudaSuccess;
  for (int i = 0; i < 4 && status == cudaSuccess; ++i) {
    status =
        prepare(i < 2 ? Direction::forward : Direction::backward, i % 2 == 0 ? 1 : solve_columns);
  }
  return status;
}

}  // namespace accel
