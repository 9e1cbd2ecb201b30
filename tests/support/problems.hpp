#pragma once

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "analysis/ordering/choice.hpp"
#include "analysis/symbolic/assembly_tree.hpp"
#include "cholfact/solver.hpp"

namespace cholfact::test {

using Random = std::mt19937;
using Edges = std::vector<std::pair<Index, Index>>;

/// A positive definite matrix with these off-diagonal entries and seeded random values.
SymmetricMatrix matrix_with(Index n, const Edges& edges, unsigned seed = 1);

Edges random_edges(Index n, Count count, unsigned seed);
Edges chain_edges(Index n);
/// Row `hub` is full.
Edges arrow_edges(Index n, Index hub);
/// Every pair among rows `begin` up to `end`.
Edges dense_edges(Index begin, Index end);

DenseMatrix random_vectors(Index n, Index columns, unsigned seed = 1);
Permutation random_permutation(Index n, unsigned seed);

struct Problem {
  std::string name;
  SymmetricMatrix a;
};

/// Matrices of many shapes, each small enough for a dense reference.
const std::vector<Problem>& small_problems();

/// The same matrix with row permutation[k] as its row k, and other values.
SymmetricMatrix renumbered(const SymmetricMatrix& a, const Permutation& permutation);

inline Permutation order_of(const Elimination& elimination) {
  return {elimination.permutation.begin(), elimination.permutation.end()};
}

ChosenOrdering ordering_of(const SymmetricMatrix& a, Ordering ordering, int threads = 1,
                           OrderingEffort effort = OrderingEffort::best);
AssemblyTree tree_of(const SymmetricMatrix& a, Ordering ordering = Ordering::metis,
                     int threads = 1);

/// The diagonal entry of a row, which must be stored.
inline Scalar& diagonal_of(SymmetricMatrix& a, Index row) {
  return a.values[a.column_start[row]];
}

}  // namespace cholfact::test
