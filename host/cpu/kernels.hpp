#pragma once

#include <span>

#include "factor/dense.hpp"
#include "factor/front_layout.hpp"

namespace cholfact {

/// Whether only the entries on and below a block's diagonal matter. Some above may be written.
enum class Shape { full, lower };

/// Where a child meets one block of its parent.
struct Contribution {
  /// The child's extend-add map, and which of its rows and columns fall in the block.
  const Index* positions = nullptr;
  Range rows;
  Range columns;
  /// The positions of the block's row 0 and column 0.
  Index top = 0;
  Index left = 0;
};

/// The arithmetic on blocks, built from simd/ for one instruction set. Below, `l` is a block of a
/// TiledPanel, and L the lower trapezoid of one on the diagonal.
struct Kernels {
  /// c -= a l^T. `next_a` is where the next call's `a` starts; it is only prefetched.
  void (*subtract_outer)(const Block& a, const Block& l, const Block& c, Shape shape,
                         dense::Output output, const Scalar* next_a);
  /// Replaces the lower trapezoid with L. A bad pivot leaves zero, infinity or NaN on the diagonal,
  /// and spoils only later columns.
  void (*cholesky)(const Block& l);
  /// x = x L^-T. If x has more columns than L, they lose the result times L's further rows.
  void (*solve_right)(const Block& l, const Block& x);
  void (*extend_add)(const UpdateMatrix& update, const Contribution& child, const Block& parent);
  /// The same for a leaf's update, which it forms from the leaf's whole panel, of up to a sliver's
  /// width. Some entries above the diagonal may change.
  void (*fold)(const Block& panel, const Contribution& leaf, const Block& parent);
  /// to += from in some columns, which leaves in `from` what rounding has lost. They have one
  /// shape, and `from` lies by columns.
  void (*drain)(const Block& from, const Block& to, Range columns);

  // In a solve, right-hand sides are the rows of x. Its forward sweep uses the kernels above.

  /// c -= a l.
  void (*subtract_product)(const Block& a, const Block& l, const Block& c);
  /// The first columns of x lose its others times L's further rows, and are then times L^-1.
  void (*solve_back)(const Block& l, const Block& x);

  // The same four steps of a solve for a single vector.

  /// y -= l x.
  void (*vector_forward)(const Block& l, const Scalar* x, Scalar* y);
  void (*vector_solve_forward)(const Block& l, Scalar* x);
  /// y -= l^T x.
  void (*vector_backward)(const Block& l, const Scalar* x, Scalar* y);
  void (*vector_solve_backward)(const Block& l, Scalar* x);

  // For the fronts that ranks share, which are ordinary matrices: y -= l x, and y -= l^T x.

  void (*columns_forward)(const ConstView& l, const ConstView& x, const View& y);
  void (*columns_backward)(const ConstView& l, const ConstView& x, const View& y);
};

/// The variants that this processor can run, the fastest first.
std::span<const Kernels* const> usable_kernels();

inline const Kernels& best_kernels() {
  return *usable_kernels().front();
}

}  // namespace cholfact
