#pragma once

#include <optional>

#include "analysis/ordering/dissection/coarsening.hpp"
#include "analysis/ordering/dissection/refinement.hpp"

namespace cholfact::dissection {

/// Work on a graph with fewer vertices takes about as long as handing it to another worker.
constexpr Index least_shared = 2048;

/// What a part of the graph inherits from the part that it was cut from.
struct Lineage {
  /// Leaves the next separator to level sets.
  static Lineage without_contest() { return {.depth = 1, .multilevel_gain = 0}; }

  int depth = 0;
  /// The cost of the level sets' separator over the multilevel one's, when they were last compared.
  double multilevel_gain = 1;
  /// The multilevel one's cost over the edge cut's then, or 0 if that was not tried.
  double edge_cut_gain = 0;
};

/// Finds separators in three ways. Level sets are several times as quick, and best on regular
/// meshes; the multilevel way is best on other meshes. They compete where it matters most and now
/// and then below, and in between the last winner works alone. Where level sets fail badly, the
/// graph has long edges or hubs, and an edge cut competes too. Tasks may share one.
class SeparatorFinder {
 public:
  /// If it is thorough, they compete everywhere.
  SeparatorFinder(bool is_thorough, Workers& workers);

  /// Nothing if the graph is not connected. The lineage becomes that of the two sides.
  std::optional<Separation> separate(const Graph& graph, Lineage& lineage, std::uint64_t seed);

 private:
  /// Shares the tasks out if the graph is large enough.
  template <class Task>
  void for_each_on(const Graph& graph, Index count, const Task& task);
  [[nodiscard]] bool is_contested(const Graph& graph, Lineage lineage) const;
  std::optional<Separation> by_levels(const Graph& graph);
  std::optional<Separation> by_coarsening(const Graph& graph, std::uint64_t seed);
  std::optional<Separation> by_edge_cut(const Graph& graph, std::uint64_t seed);
  /// Returns what grow(level, vertex) makes on the coarsest graph, after refine(level, that,
  /// holder) has brought it to each finer one.
  template <class Split, class Grow, class Refine>
  std::optional<Split> multilevel(Level finest, std::uint64_t seed, const Grow& grow,
                                  const Refine& refine);
  void smooth(const Graph& graph, Separation& separation);

  bool is_thorough_;
  Workers& workers_;
  Coarsener coarsener_;
  PerWorker<Refiner> refiners_;
};

}  // namespace cholfact::dissection
