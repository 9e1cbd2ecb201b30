#pragma once

#include <vector>

#include "cholfact/solver.hpp"
#include "support/view.hpp"

// Matrices and vectors in the forms that callers have them.
namespace cholfact::test {

enum class Stored { lower, upper, both };

struct CallersMatrix {
  /// These columns or rows of A. With a seed other than 0, each one's entries are shuffled.
  CallersMatrix(const SymmetricMatrix& a, Stored stored, Format its_format, Range lines,
                unsigned seed = 0);
  CallersMatrix(const SymmetricMatrix& a, Stored stored, Format its_format = {}, unsigned seed = 0)
      : CallersMatrix(a, stored, its_format, {0, a.n}, seed) {}

  /// Sets the values on one side of the diagonal.
  void spoil(Triangle triangle, Scalar value);

  template <class AnySolver>
  void analyse_with(AnySolver& solver) const {
    solver.analyse(starts, indices, format);
  }

  Format format;
  Index first_line;
  std::vector<Count> starts;
  std::vector<Index> indices;
  std::vector<Scalar> values;
};

/// Every combination of triangle, compression and base. Every second one is shuffled.
std::vector<CallersMatrix> every_form(const SymmetricMatrix& a, Range lines);

/// A + shift I. The diagonal must be stored.
SymmetricMatrix shifted(SymmetricMatrix a, Scalar shift);

/// These rows of x.
DenseMatrix rows_of(const DenseMatrix& x, Range rows);

/// x with `extra` more rows, which hold -7.
DenseMatrix padded(const DenseMatrix& x, Index extra);

template <class AnySolver>
DenseMatrix solved(AnySolver& solver, System system, DenseMatrix b) {
  const Vectors x{b.values.data(), b.rows, b.columns};
  solver.solve(system, x, x);
  return b;
}

/// What the system's matrix makes of x, so that solving gives x again. Not for System::a.
DenseMatrix image_of(System system, const TriangularMatrix& l, const std::vector<Index>& order,
                     const DenseMatrix& x);

}  // namespace cholfact::test
