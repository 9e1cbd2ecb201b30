#pragma once

#include "signed.hpp"
#include "support/problems.hpp"

// Indefinite and singular matrices.
namespace cholfact::test {

using matrices::random_signs;
using matrices::with_signs;

struct Entry {
  Index row;
  Index column;
  Scalar value;
};

std::vector<Entry> entries_of(const SymmetricMatrix& a, Index offset = 0);
/// Sums those of one place, in either triangle.
SymmetricMatrix assembled(Index n, const std::vector<Entry>& entries);

SymmetricMatrix scaled_by(SymmetricMatrix a, Scalar factor);
SymmetricMatrix side_by_side(const SymmetricMatrix& a, const SymmetricMatrix& b);

/// An elastic box of so many cubes, with six null vectors.
SymmetricMatrix free_solid(Index x, Index y, Index z);

/// The pattern of A as a graph's Laplacian: a null vector for each connected part.
SymmetricMatrix laplacian_of(const SymmetricMatrix& a);

struct SaddlePoint {
  std::string name;
  SymmetricMatrix a;
  /// They come last, and each gives a negative eigenvalue.
  Index constraints;
};

/// A solid that Lagrange multipliers hold, and Stokes flow with one pressure fixed. Each comes
/// without the constraints' diagonal, and with zeros stored there.
const std::vector<SaddlePoint>& saddle_points();

/// By LAPACK, in increasing order.
std::vector<double> eigenvalues_of(const SymmetricMatrix& a);

/// A grid's Laplacian, whose least eigenvalue is this. With many rows, no pivot shows that.
SymmetricMatrix nearly_singular(const std::string& grid, Scalar least);

}  // namespace cholfact::test
