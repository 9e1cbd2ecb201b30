#pragma once

#include "cpu/kernels.hpp"
#include "factor/host_panels.hpp"
#include "support/progress.hpp"

namespace cholfact {

/// The entries of Z = (M S M^T)^-1 in a front's rows and columns. They lie as a TiledPanel that is
/// as wide as it is high, with both triangles in its diagonal blocks.
///
/// The rows below the pivots are among the parent's, so their entries are copied from there. The
/// pivot columns then follow from Z M = M^-T S, which is 0 under its diagonal: each row of blocks
/// is a backward solve.
class InverseFront {
 public:
  /// What a thread needs for itself.
  static constexpr Count scratch_size = 3 * Count{block_side + sliver} * block_side;

  InverseFront(const HostPanels& factor, Index f, Scalar* storage);

  [[nodiscard]] static Count size(const Supernode& front);

  [[nodiscard]] Index block_count() const { return z_.block_count(); }
  [[nodiscard]] Index strip_count() const { return divide_up(shape_.width, block_side); }

  /// Fills the blocks in row i from the parent, with zeros in the pivots' rows and columns.
  void gather(const InverseFront* parent, Index i) const;

  /// Computes the block (i, j) of a strip with pivots. It needs the later strips, and a diagonal
  /// block those under it too. With `progress` it waits for them, on a counter for each row of
  /// blocks from `counter` on.
  void compute(Index i, Index j, Scalar* scratch, Progress* progress = nullptr,
               Index counter = 0) const;

  /// Hands on what is wanted of a finished strip. `rows` has room for the front's.
  void deliver(Index j, const InverseParts& parts, Index* rows, Scalar* scratch) const;

 private:
  [[nodiscard]] Block block(Index i, Index j) const { return z_.block(z_.rows(i), j); }
  [[nodiscard]] Scalar entry(Index i, Index j) const;
  void finish_diagonal(Index j, const Block& m, Scalar* scratch) const;
  void show(Range columns, const VisitPanel& visit, Index* rows, Scalar* scratch) const;

  const HostPanels& factor_;
  const Kernels& kernels_ = best_kernels();
  Index number_;
  const Supernode& shape_;
  TiledPanel z_;
};

}  // namespace cholfact
