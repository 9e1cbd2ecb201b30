#pragma once

#include "analysis/symbolic/elimination.hpp"
#include "ordering/top_cuts.hpp"

// The elimination tree of a mesh, in the pieces that the processes hold. The vertices have their
// numbers in the whole graph.
namespace cholfact::mpi {

/// A row of the update matrix that a subtree of a domain leaves.
struct RootRow {
  Index root;
  Index row;
};

/// One process's domains, ordered and counted.
struct Domains {
  Domains() = default;
  Domains(MovedParts moved, std::size_t domain_count, Index n, Workers& workers);

  Elimination elimination;
  /// Those of one root are consecutive.
  Array<RootRow> root_rows;
};

/// The top separators, counted. Each subtree below them stands in as one vertex, whose elimination
/// joins the rows of its update matrix.
struct Top {
  Top() = default;
  Top(const MovedParts& moved, std::size_t separator_count, std::span<const RootRow> root_rows,
      Index n, Workers& workers);

  Elimination elimination;
  /// For each root with any rows, the first of them: its parent. They are sorted by root.
  std::vector<RootRow> parents;
};

}  // namespace cholfact::mpi
