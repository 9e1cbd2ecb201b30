#pragma once

#include <cmath>

#include "kernels/row_maps.cuh"

// The vectors of a solve, as the threads of a sweep read and write them.
//
// The forward sweep mirrors the factorization: a front gathers its children's update vectors in a
// fixed order and leaves one of its own, so no sum needs an atomic. The backward sweep only reads
// the solution of its ancestors. A value is its own signal that it is ready, which saves the chain
// of dependent tiles a fence and a trip to memory at every link.
namespace accel {

/// Where a row of the vectors lies, from its first column on. Without a place, it holds zeros.
struct RowPlace {
  const Scalar* first;
  Offset stride;
  /// Whether a running kernel may have yet to write it.
  bool awaited;
};

/// One front's view of some right-hand sides. Rows are positions in the front. In a single plan
/// they are `Scaled` between b and x.
template <int Columns, bool Scaled = false>
class FrontVectors {
 public:
  using Row = Scalar[Columns];

  /// Takes the columns first, first + step and so on. Past the pass's last they count as zeros.
  __device__ FrontVectors(const DeviceTree& tree, const DeviceVectors& vectors, const Front& front,
                          int first, int step = 1)
      : tree_(tree), vectors_(vectors), front_(front), first_(first), step_(step) {}

  /// A pivot's row in the caller's vectors, or -1 below the pivots.
  [[nodiscard]] __device__ int outer_row(int row) const {
    return row < front_.width ? tree_.permutation[front_.first_column + row] : -1;
  }

  /// The row of L at a position, or -1 from `end` on.
  [[nodiscard]] __device__ int row_of_l(int row, int end) const {
    return row < end ? tree_.row_of_l(front_, row) : -1;
  }

  /// What a sweep's tiles multiply at a row of L: y going forward, and x going back.
  template <Direction direction>
  [[nodiscard]] __device__ RowPlace known(int row_of_l) const {
    const bool given = direction == Direction::backward && row_of_l >= tree_.n;
    const bool in_y = direction == Direction::forward || given;
    return {row_of_l < 0 ? nullptr : (in_y ? vectors_.y : vectors_.x) + row_of_l,
            in_y ? y_stride() : tree_.n, !given};
  }

  /// Reads rows together, again and again until all are there.
  template <int Count>
  __device__ void await(const RowPlace (&places)[Count], Row (&rows)[Count]) const {
    while (!poll(places, rows)) {
    }
  }

  /// The same for a whole warp, of which one lane watches. Hundreds of blocks may wait for the same
  /// few lines, and would hold up the one that is next to use them.
  template <int Count>
  __device__ void await_quietly(const RowPlace (&places)[Count], Row (&rows)[Count]) const {
    while (const unsigned waiting = __ballot_sync(whole_warp, !poll(places, rows))) {
      if (lane() + 1 == __ffs(static_cast<int>(waiting))) await(places, rows);
      __syncwarp();
    }
  }

  /// The first column of a row that an earlier launch has finished.
  [[nodiscard]] __device__ Scalar read(RowPlace place) const {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): such a row has a place
    return place.first[column(0) * place.stride];
  }

  /// Reads consecutive rows of a tile: b going forward, and S y going back.
  template <Direction direction, int Count>
  __device__ void load_given(int tile, int first_row, const int (&outer_rows)[Count],
                             Row (&rows)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const bool forward = direction == Direction::forward;
      const int pivot = front_.first_column + front_.span(tile).begin + first_row + i;
      const Scalar* const first = forward ? vectors_.outer + outer_rows[i] : vectors_.y + pivot;
      const Offset stride = forward ? tree_.n : y_stride();
      const bool is_signed = !forward && tree_.rule != nullptr && outer_rows[i] >= 0;
      const Scalar sign = is_signed ? tree_.diagonal[pivot] : 1;
      const Scalar scale = Scaled && forward && outer_rows[i] >= 0 ? tree_.scales[pivot] : 1;
#pragma unroll
      for (int c = 0; c < Columns; ++c) {
        const Scalar value = outer_rows[i] >= 0 && has(c) ? first[column(c) * stride] : 0;
        rows[i][c] = Scaled ? value * scale : times_sign_of(sign, value);
      }
    }
  }

  /// Forms the right-hand side there, which going forward has the children's updates too. The whole
  /// warp takes part.
  template <Direction direction, int Count>
  __device__ void assemble(int tile, int first_row, const int (&outer_rows)[Count],
                           Row (&rows)[Count]) const {
    load_given<direction>(tile, first_row, outer_rows, rows);
    if (direction == Direction::forward) add_children(tile, first_row, rows);
  }

  template <Direction direction>
  __device__ void store(int row, int outer_row, const Row& values) const {
    if (direction == Direction::backward) {
      publish(vectors_.x + front_.first_column + row, tree_.n, values);
      Row own;
#pragma unroll
      for (int c = 0; c < Columns; ++c)
        own[c] = Scaled ? values[c] * tree_.scales[front_.first_column + row] : values[c];
      publish(vectors_.outer + outer_row, tree_.n, own);
#pragma unroll
      for (const Scalar value : own) {
        if (!isfinite(value)) store_relaxed(vectors_.finite, 0);
      }
    } else if (row < front_.width) {
      publish(vectors_.y + front_.first_column + row, y_stride(), values);
    } else {
      publish(vectors_.updates + front_.rows + (row - front_.width), tree_.update_count, values);
    }
  }

  /// The whole warp forms one of the front's row sums.
  __device__ void sum_row(int number) const {
    constexpr int batch = Columns == 1 ? 4 : 2;
    const Run terms = tree_.row_sums[front_.first_row_sum + number];
    Row sum = {};
    for (int first = lane(); first < terms.count; first += batch * warp_size) {
      RowPlace places[batch] = {};
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (first + b * warp_size >= terms.count) continue;
        const Term term = tree_.terms[terms.first + first + b * warp_size];
        places[b] = update(tree_.children[term.child].rows + term.row);
      }
      Row values[batch];
      await(places, values);
#pragma unroll
      for (int i = 0; i < batch * Columns; ++i)
        sum[i % Columns] += values[i / Columns][i % Columns];
    }
#pragma unroll
    for (Scalar& value : sum) value = warp_sum(value);
    if (lane() == 0) publish(vectors_.updates + row_sums() + number, tree_.update_count, sum);
  }

 private:
  static constexpr long long unset = -1;

  [[nodiscard]] __device__ Offset y_stride() const {
    return Offset{tree_.n} + tree_.boundary;
  }
  [[nodiscard]] __device__ Offset row_sums() const {
    return tree_.row_count + front_.first_row_sum;
  }
  [[nodiscard]] __device__ RowPlace update(Offset index) const {
    return {vectors_.updates + index, tree_.update_count, true};
  }
  [[nodiscard]] __device__ int column(int c) const {
    return first_ + c * step_;
  }
  [[nodiscard]] __device__ bool has(int c) const {
    return column(c) < vectors_.columns;
  }

  /// Returns whether all values were there.
  template <int Count>
  __device__ bool poll(const RowPlace (&places)[Count], Row (&rows)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count * Columns; ++i) {
      const RowPlace& place = places[i / Columns];
      const int c = i % Columns;
      rows[i / Columns][c] = place.first != nullptr && has(c)
                                 ? load_relaxed(place.first + column(c) * place.stride)
                                 : 0;
    }
    bool there = true;
#pragma unroll
    for (int i = 0; i < Count * Columns; ++i) {
      there &= !places[i / Columns].awaited ||
               __double_as_longlong(rows[i / Columns][i % Columns]) != unset;
    }
    return there;
  }

  /// Waits for several children together, as far as the registers allow.
  template <int Count>
  __device__ void add_children(int tile, int first_row, Row (&sums)[Count]) const {
    constexpr int length = (Columns == 1 ? 4 : 1) * Count;
    RowPlace queue[length] = {};
    int pushed = 0;
    const auto push = [&](Offset childs_rows, RowMap row_map) {
#pragma unroll
      for (int i = 0; i < length; ++i) {
        const int source = i + Count < length ? 0 : source_of(row_map, first_row + i % Count);
        const Scalar* const item = source < 0 ? nullptr : vectors_.updates + childs_rows + source;
        queue[i] = {i + Count < length ? queue[i + Count].first : item, tree_.update_count, true};
      }
      pushed = (pushed + Count) % length;
      if (pushed != 0) return;
      Row terms[length];
      await(queue, terms);
#pragma unroll
      for (int i = 0; i < length * Columns; ++i) {
        sums[i / Columns % Count][i % Columns] += terms[i / Columns][i % Columns];
      }
    };
    for_each_child(tree_, front_, {tile}, [&](const Child& child, const auto& row_maps) {
      push(child.rows, row_maps[0]);
    });
    // The crowd's sums are like one more child, which has every row.
    const Span span = front_.span(tile);
    RowMap rest{front_.is_crowded() ? ~std::uint64_t{0} >> (tile_size - span.size()) : 0,
                span.begin};
    for (; pushed != 0 || rest.mask != 0; rest.mask = 0) push(row_sums(), rest);
  }

  /// All bits set is a NaN, which an input might pass on. Another NaN takes its place.
  __device__ void publish(Scalar* row, Offset stride, const Row& values) const {
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      const bool looks_unset = __double_as_longlong(values[c]) == unset;
      if (has(c)) store_relaxed(row + column(c) * stride, looks_unset ? NAN : values[c]);
    }
  }

  const DeviceTree& tree_;
  const DeviceVectors& vectors_;
  const Front& front_;
  int first_;
  int step_;
};

}  // namespace accel
