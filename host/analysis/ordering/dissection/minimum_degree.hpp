#pragma once

#include <cstdint>

#include "analysis/graph/graph.hpp"

namespace cholfact::dissection {

/// Orders the leaves of a dissection by constrained minimum degree: a leaf's neighbours in the
/// separators around it count towards the degrees, but are not eliminated. A leaf is small enough
/// for its elimination graph to be held whole, as a row of bits for each vertex.
///
/// It keeps its memory from one leaf to the next.
class LeafOrderer {
 public:
  /// Reorders these vertices of the graph.
  void order(const Graph& graph, std::span<Index> leaf);

 private:
  using Word = std::uint64_t;
  static constexpr Index word_bits = 64;

  void load(const Graph& graph, std::span<const Index> leaf);
  void eliminate(Index pivot);
  Word* row(Index v) { return &bits_[Count{v} * words_]; }

  /// For each vertex of the graph, its number here or `none`.
  Array<Index> number_;
  /// The leaf's vertices, and then its neighbours.
  std::vector<Index> vertices_;
  std::vector<Index> weight_;
  Index size_ = 0;
  Index words_ = 0;
  /// Each vertex's neighbours and itself, and their total weight.
  std::vector<Word> bits_;
  std::vector<Index> reach_;
  std::vector<float> score_;
};

}  // namespace cholfact::dissection
