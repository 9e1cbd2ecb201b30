#include "solve/substitution.hpp"

#include <algorithm>
#include <vector>

#include "numeric/blas.hpp"
#include "numeric/dense.hpp"
#include "support/checks.hpp"

namespace cholfact {
namespace {

using dense::Transpose;

/// Right-hand sides that share one pass over the factor.
constexpr Index columns_per_pass = 64;

/// A front's part of the factor and of the vectors.
struct Step {
  Step(const HostFactor& factor, Index f, View y, Scalar* scratch)
      : front(factor.tree->fronts[f]),
        panel(factor.layout->places[f].in(factor.panels, front)),
        rows(factor.tree->rows_of(f)),
        pivots(y.row_block({front.first_column, front.first_column + front.width})),
        below{scratch, front.below, y.columns, front.below} {}

  Supernode front;
  Panel panel;
  std::span<const Index> rows;
  View pivots;
  /// A packed copy of the vectors' rows under the pivots.
  View below;
};

void forward(const Step& step, View y) {
  dense::solve_left(step.panel.diagonal, Transpose::no, step.pivots);
  clear(step.below);
  dense::subtract_product(step.panel.below, Transpose::no, step.pivots, step.below);
  for (Index j = 0; j < y.columns; ++j) {
    for (Index i = 0; i < step.below.rows; ++i) y(step.rows[i], j) += step.below(i, j);
  }
}

void backward(const Step& step, View y) {
  for (Index j = 0; j < y.columns; ++j) {
    for (Index i = 0; i < step.below.rows; ++i) step.below(i, j) = y(step.rows[i], j);
  }
  dense::subtract_product(step.panel.below, Transpose::yes, step.below, step.pivots);
  dense::solve_left(step.panel.diagonal, Transpose::yes, step.pivots);
}

}  // namespace

void sweep(const HostFactor& factor, Direction direction, View y) {
  const AssemblyTree& tree = *factor.tree;
  Index most_below = 0;
  for (const Supernode& front : tree.fronts) most_below = std::max(most_below, front.below);
  std::vector<Scalar> scratch(Count{most_below} * y.columns);

  const SerialBlas serial_blas;
  if (direction == Direction::forward) {
    for (Index f = 0; f < tree.front_count(); ++f) forward({factor, f, y, scratch.data()}, y);
  } else {
    for (Index f = tree.front_count() - 1; f >= 0; --f) backward({factor, f, y, scratch.data()}, y);
  }
}

void substitute(const HostFactor& factor, ConstView b, View x) {
  check_right_hand_sides(b);
  const AssemblyTree& tree = *factor.tree;
  const Index n = tree.n();
  std::vector<Scalar> permuted(Count{n} * std::min(b.columns, columns_per_pass));
  for (Index first = 0; first < b.columns; first += columns_per_pass) {
    const View y{permuted.data(), n, std::min(columns_per_pass, b.columns - first), n};
    for (Index j = 0; j < y.columns; ++j) {
      for (Index i = 0; i < n; ++i) y(i, j) = b(tree.permutation[i], first + j);
    }
    sweep(factor, Direction::forward, y);
    sweep(factor, Direction::backward, y);
    for (Index j = 0; j < y.columns; ++j) {
      for (Index i = 0; i < n; ++i) x(tree.permutation[i], first + j) = y(i, j);
    }
  }
  check_solutions(x);
}

}  // namespace cholfact
