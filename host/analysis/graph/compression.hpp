#pragma once

#include <cstdint>

#include "analysis/graph/graph.hpp"

namespace cholfact {

/// A pattern's graph with one vertex for each set of indistinguishable rows: those that have
/// entries in the same columns, as the unknowns of one finite element node do.
struct CompressedGraph {
  [[nodiscard]] std::span<const Index> rows_of(Index v) const {
    return std::span(rows).subspan(row_start[v], graph.weight(v));
  }

  Graph graph;
  Array<Index> row_start;
  Array<Index> rows;
};

using RowHash = std::uint64_t;

/// For each row, the sum of a scrambled number for itself and for each of its neighbours.
Array<RowHash> hash_rows(Pattern pattern, Workers& workers);

/// Takes a number for each row that indistinguishable rows share. If neighbours that differ share
/// one too, nothing is compressed. It never builds the graph of the rows, which is nine times as
/// large for nodes of three.
CompressedGraph compress(Pattern pattern, std::span<const RowHash> hashes, Workers& workers);

inline CompressedGraph compress(Pattern pattern, Workers& workers) {
  return compress(pattern, hash_rows(pattern, workers), workers);
}

}  // namespace cholfact
