// The sum of a crowd's update matrices, column by column. A warp adds the children that reach its
// column one after another, with a lane for each of their rows.

#include "kernels/launch.cuh"
#include "kernels/long_sum.cuh"
#include "kernels/stopwatch.cuh"

namespace accel {
namespace {

constexpr int block_warps = 4;

/// The children, or the parts, whose loads a lane starts together.
constexpr int batch = 8;

/// Some rows of one column of a child's update matrix. For a folded child, they are rows of its
/// panel instead, which the row at `factors` multiplies.
template <class Real>
struct alignas(16) Piece {
  const Real* values;
  const int* positions;
  int count;
  int stride;
  short folded_width;
  /// A bit for each of its pivots.
  unsigned short is_negative;
  int factors;

  /// The value in a row is minus the sum over p of these pairs' products.
  [[nodiscard]] __device__ double2 pair(int row, int p) const {
    const Real* const column = values + Offset{p} * stride;
    return {row < count && p < max(folded_width, 1) ? __ldg(column + row) : 0,
            row < count && p < folded_width ? __ldg(column + factors) : -1};
  }
  [[nodiscard]] __device__ Scalar sign(int p) const { return (is_negative >> p & 1) != 0 ? -1 : 1; }

  __device__ void skip(int rows) {
    values += rows;
    positions += rows;
    count -= rows;
    factors -= rows;
  }
};

/// The first of some increasing positions that is at least this one, or their end.
__device__ int first_from(const int* positions, Span some, int position) {
  while (some.size() > 0) {
    const int middle = some.begin + some.size() / 2;
    some = positions[middle] < position ? Span{middle + 1, some.end} : Span{some.begin, middle};
  }
  return some.begin;
}

template <class Real, bool Signed>
__device__ Piece<Real> piece_of(const DeviceTree& tree, Term term, const ColumnSum& task) {
  const Child child = tree.children[term.child];
  const int* const positions = tree.parent_positions + child.rows;
  Span rows{term.row, child.below};
  if (positions[rows.end - 1] >= task.rows.end)
    rows.end = first_from(positions, rows, task.rows.end);
  if (task.rows.begin > task.column) rows.begin = first_from(positions, rows, task.rows.begin);
  const Offset column = child.update.column(child.folded_width == 0 ? term.row : 0);
  unsigned is_negative = 0;
  for (int p = 0; Signed && p < child.folded_width; ++p) {
    const Offset diagonal = column - child.update.drop + p * (Offset{child.update.stride} + 1);
    is_negative |= tree.arena_of<Real>()[diagonal] < 0 ? 1U << p : 0;
  }
  return {tree.arena_of<Real>() + column + rows.begin,
          positions + rows.begin,
          rows.size(),
          child.update.stride,
          static_cast<short>(child.folded_width),
          static_cast<unsigned short>(is_negative),
          term.row - rows.begin};
}

/// A warp's shared memory.
template <class Real>
struct SharedStorage {
  LongSum sums[summed_rows];
  /// Those of the lanes that have rows left, followed by empty ones.
  Piece<Real> pieces[warp_size];
};

/// Adds the first 32 rows of some pieces. `sums` starts at `first_row`.
template <class Real, bool Signed>
__device__ void add_batch(const Piece<Real>* pieces, int widest, LongSum* sums, int first_row) {
  int rows[batch];
  Scalar values[batch] = {};
#pragma unroll
  for (int b = 0; b < batch; ++b) {
    rows[b] = lane() < pieces[b].count ? __ldg(pieces[b].positions + lane()) : -1;
  }
  for (int p = 0; p < widest; ++p) {
    double2 pairs[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) pairs[b] = pieces[b].pair(lane(), p);
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      values[b] -=
          pairs[b].x * (Signed ? times_sign_of(pieces[b].sign(p), pairs[b].y) : pairs[b].y);
    }
  }
#pragma unroll
  for (int b = 0; b < batch; ++b) {
    if (rows[b] >= 0) sums[rows[b] - first_row].add(values[b]);
    __syncwarp();
  }
}

template <class Real, bool Signed>
__device__ void add_terms(const DeviceTree& tree, const ColumnSum& task,
                          SharedStorage<Real>& storage) {
  for (int first = 0; first < task.terms.count; first += warp_size) {
    Piece<Real> own{};
    if (first + lane() < task.terms.count) {
      own = piece_of<Real, Signed>(tree, tree.terms[task.terms.first + first + lane()], task);
    }
    const int widest = __reduce_max_sync(whole_warp, max(own.folded_width, 1));
    // NOLINTNEXTLINE(bugprone-infinite-loop): each turn declares `left` anew
    for (; const unsigned left = __ballot_sync(whole_warp, own.count > 0); own.skip(warp_size)) {
      const unsigned earlier = (1U << lane()) - 1;
      storage
          .pieces[own.count > 0 ? __popc(left & earlier) : __popc(left) + __popc(~left & earlier)] =
          own;
      __syncwarp();
      for (int b = 0; b < __popc(left); b += batch) {
        add_batch<Real, Signed>(storage.pieces + b, widest, storage.sums, task.rows.begin);
      }
    }
  }
}

/// Leaves this part's sums with the others'. The last part to do so replaces its own with the sums
/// of all, in their order, and returns true.
__device__ bool join_parts(const DeviceTree& tree, const ColumnSum& task, LongSum* sums) {
  const Offset length = task.rows.size();
  Scalar* const partial = tree.partial_sums + task.first_partial;
  for (int i = lane(); i < length; i += warp_size)
    partial[task.part * length + i] = sums[i].value();
  __threadfence();
  __syncwarp();
  const int earlier = lane() == 0 ? atomicAdd(tree.arrivals + task.counter, 1) : 0;
  if (from_lane(earlier, 0) + 1 < task.parts) return false;
  __syncwarp();
  __threadfence();
  for (int i = lane(); i < length; i += warp_size) {
    LongSum whole{};
#pragma unroll batch
    for (int part = 0; part < task.parts; ++part) whole.add(__ldcg(partial + part * length + i));
    sums[i] = whole;
  }
  return true;
}

template <class Real, bool Signed>
__global__ void __launch_bounds__(block_warps* warp_size, 5)
    sum_crowds(const __grid_constant__ DeviceTree tree, SumCrowds step, WaveClock* clock) {
  __shared__ SharedStorage<Real> storages[block_warps];
  Stopwatch stopwatch(clock, block_warps);
  const int number = tree.block() * block_warps + warp();
  if (number >= step.tasks.count) return;
  const ColumnSum task = tree.column_sums[step.tasks.first + number];
  SharedStorage<Real>& storage = storages[warp()];
  for (int i = lane(); i < task.rows.size(); i += warp_size) storage.sums[i] = {};
  add_terms<Real, Signed>(tree, task, storage);
  if (task.parts == 1 || join_parts(tree, task, storage.sums)) {
    const Front front = tree.fronts[task.front];
    for (int i = lane(); i < task.rows.size(); i += warp_size) {
      tree.arena_of<Real>()[front.at(task.rows.begin + i, task.column)] =
          static_cast<Real>(storage.sums[i].value());
    }
  }
  stopwatch.lap(Work::assembly);
}

}  // namespace

cudaError_t prepare_crowds() {
  return grant_shared(sum_crowds<Scalar, false>, 0);
}

Launch launch_of(const SumCrowds& step, const DeviceTree& tree, WaveClock* clock) {
  const Grid grid{divide_up(step.tasks.count, block_warps), block_warps * warp_size, 0};
  return with_form(tree, [&](auto real, auto is_signed) {
    return Launch(sum_crowds<decltype(real), is_signed()>, grid, false, tree, step, clock);
  });
}

}  // namespace accel
