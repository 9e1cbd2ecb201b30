#pragma once

#include <vector>

#include "analysis/graph/compression.hpp"

namespace cholfact {

/// The shape of L under one ordering. Columns are numbered in a postorder of the elimination tree.
struct Elimination {
  Permutation permutation;
  /// The elimination tree: the first row below the diagonal in each column of L, or `none`.
  std::vector<Index> parent;
  /// The entries in each column of L, with the diagonal.
  std::vector<Index> column_count;
  Count nnz_l = 0;
  /// The sum of the squared column counts, or the largest Count if that overflows.
  Count flops = 0;
};

/// Finds the elimination tree and the column counts in time nearly linear in the size of the graph.
/// The result's permutation is the given one, postordered, which leaves the fill as it is.
///
/// J. W. H. Liu, "The role of elimination trees in sparse factorization", SIAM J. Matrix Anal.
/// Appl. 11 (1990); J. R. Gilbert, E. G. Ng and B. W. Peyton, "An efficient algorithm to compute
/// row and column counts for sparse Cholesky factorization", SIAM J. Matrix Anal. Appl. 15 (1994).
Elimination eliminate(const Graph& graph, const Permutation& permutation, Workers& workers);

/// The same for the rows, given an order of the vertices.
Elimination eliminate(const CompressedGraph& compressed, const Permutation& permutation,
                      Workers& workers);

}  // namespace cholfact
