#pragma once

#include "kernels/primitives.cuh"

namespace accel {

constexpr int tile_threads = 128;

/// A tile in the registers of a block. Each warp has 16 whole rows, as a triangular solve needs.
template <class Real>
struct BasicRegisterTile {
  static constexpr int fragment_count = tile_size / 8;

  BasicFragment<Real> fragments[fragment_count] = {};

  __device__ static int first_row() { return 16 * warp(); }

  /// Calls visit(value, row, column) for this thread's values.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int j = 0; j < fragment_count; ++j) fragments[j].for_each(first_row(), 8 * j, visit);
  }

  /// Adds another's values to these, and clears them there.
  __device__ void take_from(BasicRegisterTile& other) {
#pragma unroll
    for (int i = 0; i < 4 * fragment_count; ++i) {
      Real& term = other.fragments[i / 4].at[i / 2 % 2][i % 2];
      fragments[i / 4].at[i / 2 % 2][i % 2] += term;
      term = 0;
    }
  }

  // A thread's values by its row, 0 or 1, and by its column, from 0 to `own_columns`.

  static constexpr int own_columns = 2 * fragment_count;

  __device__ static int row(int half) {
    return first_row() + Fragment::row(half);
  }
  __device__ static int column(int j) {
    return 8 * (j / 2) + Fragment::column(j % 2);
  }
  __device__ Real& at(int half, int j) {
    return fragments[j / 2].at[half][j % 2];
  }
};
using RegisterTile = BasicRegisterTile<Scalar>;

/// Some of the columns that a thread has in one row of a RegisterTile. A test is one instruction.
class OwnColumns {
 public:
  OwnColumns() = default;

  /// Takes a bit for each of the tile's columns. With `lower`, those past the row are left out.
  __device__ OwnColumns(std::uint64_t columns, int row, bool lower)
      : bits_((lower ? columns & first_bits(row + 1) : columns) >> Fragment::column(0)) {}

  /// For a count from 1 to 64.
  __device__ static std::uint64_t first_bits(int count) {
    return ~std::uint64_t{0} >> (tile_size - count);
  }

  [[nodiscard]] __device__ bool has(int j) const { return (bits_ & bit(j)) != 0; }

  [[nodiscard]] __device__ bool has_any(int first, int count) const {
    std::uint64_t wanted = 0;
#pragma unroll
    for (int j = first; j < first + count; ++j) wanted |= bit(j);
    return (bits_ & wanted) != 0;
  }

 private:
  __device__ static std::uint64_t bit(int j) {
    return std::uint64_t{1} << (8 * (j / 2) + j % 2);
  }

  std::uint64_t bits_ = 0;
};

}  // namespace accel
