#pragma once

#include "analysis/graph/graph.hpp"
#include "analysis/input/compressed.hpp"
#include "comm/post.hpp"

namespace cholfact::mpi {

/// A matrix's rows in equal runs, one for each process of an analysis. However the callers hold
/// them, the processes then have about the same work.
struct Slicing {
  Slicing() = default;
  Slicing(Index order, int processes)
      : n(order), length(std::max(divide_up(order, processes), 1)) {}

  [[nodiscard]] int owner(Index row) const { return row / length; }
  [[nodiscard]] Index first(int process) const {
    return static_cast<Index>(std::min<Count>(Count{process} * length, n));
  }
  [[nodiscard]] Range rows(int process) const { return {first(process), first(process + 1)}; }

  Index n = 0;
  Index length = 1;
};

/// An entry of a lower triangle, and the number of its value among those of all callers.
struct Entry {
  Index row;
  Index column;
  Count source;
};

/// One process's columns of the lower triangle that is factored. Their rows increase.
struct Slice {
  /// The only slice of a valid pattern.
  static Slice of_whole(const SymmetricMatrix& a);

  [[nodiscard]] std::span<const Index> column(Index j) const {
    return Pattern{start, rows}.column(j - columns.begin);
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (Index j = columns.begin; j < columns.end; ++j) {
      for (Count p = start[j - columns.begin]; p < start[j - columns.begin + 1]; ++p) {
        visit(Entry{rows[p], j, sources.empty() ? first_source + p : sources[p]});
      }
    }
  }

  Slicing slicing;
  Range columns;
  /// Of all slices.
  Count entry_count = 0;
  Array<Count> start;
  Array<Index> rows;
  /// Empty if they are consecutive.
  Array<Count> sources;
  Count first_source = 0;
};

struct SlicedTriangle {
  Slice slice;
  /// Whether both triangles are stored and must agree.
  bool has_mirrors = false;
};

/// Collective. Reads a triangle as `read_triangle` does, and with its errors. Each rank has the
/// lines from `first_line` on of a matrix of order n.
SlicedTriangle slice_triangle(const Post& post, const Compressed& lines, Index first_line, Index n,
                              Format format, Workers& workers);

/// Collective. The leader gets the whole pattern, and the others none.
struct WholePattern {
  WholePattern(const Post& post, const Slice& slice);

  Array<Count> start;
  Array<Index> rows;
};

}  // namespace cholfact::mpi
