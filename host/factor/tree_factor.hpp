#pragma once

#include "analysis/symbolic/assembly_tree.hpp"
#include "factor/factor.hpp"
#include "factor/front_layout.hpp"

namespace cholfact {

enum class Direction { forward, backward };

enum class Move { gather, scatter };

/// Gathering makes to[k] = from[map[k]], and scattering undoes that. They may be the same vectors.
void permute(Move move, const Permutation& map, ConstView from, View to, int threads);

/// That of a column of the tree, and nowhere for any other number.
inline PivotPlace pivot_place(const AssemblyTree& tree, Index column) {
  if (column < 0 || column >= tree.n()) return {};
  return {column, tree.permutation[column]};
}

/// The factor of an assembly tree within one process. The tree is a whole matrix's or, with a
/// boundary, the subtrees that an MPI rank has to itself.
class TreeFactor : public Factor {
 public:
  /// The tree must outlive this object. `threads` is the most that it may use.
  TreeFactor(const AssemblyTree& tree, int threads) : tree_(tree), threads_(threads) {}

  [[nodiscard]] const AssemblyTree& tree() const { return tree_; }
  [[nodiscard]] int threads() const { return threads_; }

  /// For a tree without a boundary.
  void solve(System system, ConstVectors b, Vectors x) final;

  /// Solves A x = b, as `solve` does.
  virtual void substitute(ConstVectors b, Vectors x) = 0;

  /// One half of that, in place and in host memory. The forward sweep takes A's order of rows and
  /// leaves the tree's, and the backward sweep does the reverse. The rows of the boundary come
  /// last: the forward sweep updates those, and the backward sweep reads them.
  virtual void sweep(Direction direction, View y) = 0;

  void move_panels(Transit transit, PanelStore* store) final;
  /// The same for some columns, which lie packed in host memory. Threads may move different ones.
  virtual void move_columns(Transit transit, Range columns, Scalar* packed) = 0;

  /// Says that the sweeps which follow make up one solve, for a profile.
  virtual void begin_solve(Index /*columns*/) {}

  /// In host memory. Its lower triangle is what a root leaves for the boundary.
  [[nodiscard]] virtual UpdateMatrix update_of(Index root) const = 0;
  /// The same for a single factor. It is that of the scaled matrix, as are the boundary's rows in a
  /// sweep.
  [[nodiscard]] virtual BasicUpdateMatrix<float> single_update_of(Index root) const = 0;

 private:
  void solve_l(ConstView b, View x);
  void solve_l_transposed(ConstView b, View x);

  const AssemblyTree& tree_;
  int threads_;
};

}  // namespace cholfact
