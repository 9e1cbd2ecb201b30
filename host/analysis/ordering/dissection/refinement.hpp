#pragma once

#include "analysis/ordering/dissection/separation.hpp"

namespace cholfact::dissection {

/// Vertices by their gain, roughly, and the latest first among equals, so that a pass digs on where
/// it is. Gains only rise in a pass, so a vertex is pushed again and its old entry is left behind.
class GainQueue {
 public:
  void reset(float usual_weight);
  void push(Index vertex, Index gain);
  /// `none` if it is empty.
  Index pop();

 private:
  static constexpr int buckets = 128;
  struct Entry {
    Index vertex;
    Index next;
  };

  float buckets_per_gain_ = 1;
  std::array<Index, buckets> heads_{};
  std::vector<Entry> entries_;
  int top_ = 0;
};

/// Improves separators in the way of Fiduccia and Mattheyses. A pass moves vertices from the
/// separator to one side, the best first, and their neighbours on the other side take their place.
/// It goes on through losses for a while, and then returns to the best state that it saw.
///
/// It keeps its memory from one graph to the next.
class Refiner {
 public:
  void refine(const Graph& graph, Separation& separation);

  /// Grows one side of a connected graph from this vertex, and refines the best state on the way.
  Separation grow(const Graph& graph, Index seed);

 private:
  struct Change {
    Index vertex;
    Side from;
  };

  /// Returns whether it gained. After `patience` moves without a new best it gives up, and sooner
  /// if the cost passes `tolerance` times the best.
  bool pass(const Graph& graph, Separation& separation, Side to, Index patience, double tolerance);
  void move(const Graph& graph, Side* side, Weights& weight, Index v, Side to);
  void pull(const Graph& graph, Side* side, Index v);

  GainQueue queue_;
  /// For each vertex of the separator, by how much its move would make that lighter.
  Array<Index> gain_;
  std::vector<Change> changes_;
  /// Neighbours are sifted into these first, which takes no branch that would be mispredicted.
  Array<Index> pulled_;
  Array<Index> relieved_;
};

}  // namespace cholfact::dissection
