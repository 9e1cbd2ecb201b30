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

/// It never builds the graph of the rows, which is nine times as large for nodes of three.
CompressedGraph compress(Pattern pattern, Workers& workers);

/// The same, given a number for each row that indistinguishable rows share. If neighbours that
/// differ share one too, nothing is compressed.
CompressedGraph compress(Pattern pattern, std::span<const std::uint64_t> fingerprints,
                         Workers& workers);

}  // namespace cholfact
