#pragma once

#include "analysis/ordering/dissection/level_cut.hpp"
#include "ordering/sliced_graph.hpp"

namespace cholfact::mpi {

/// The level cuts that leave domains. No point moves to another process: they only add up their
/// counts of the levels.
struct TopCuts {
  struct Part {
    /// In the whole order.
    Range places;
    /// This process's points in it.
    Range points;
  };

  /// Collective.
  TopCuts(const Post& post, Index n, Array<dissection::Point> own_points, Workers& workers);

  [[nodiscard]] std::span<const dissection::Point> points_of(const Part& part) const {
    return std::span(points).subspan(part.points.begin, part.points.size());
  }

  Array<dissection::Point> points;
  /// Both in the order of their places.
  std::vector<Part> domains;
  std::vector<Part> separators;

 private:
  std::vector<dissection::LevelCut> find_cuts(const Post& post, std::span<const Part> parts,
                                              Workers& workers);
  /// Returns the sides that have more than `largest` vertices.
  std::vector<Part> apply(std::span<const Part> parts, std::span<const dissection::LevelCut> cuts,
                          Index largest, Workers& workers);
};

/// The vertices of some parts, on the process that they were sent to. They have their numbers in
/// the whole graph, and those of each part increase.
struct MovedParts {
  struct Member {
    dissection::Point point;
    Index part;
    Index degree;
  };

  /// Collective. Part p goes to owners[p].
  MovedParts(const Post& post, const SlicedGraph& graph, const TopCuts& cuts,
             std::span<const TopCuts::Part> parts, std::span<const int> owners);

  /// The members' points, in a list for each of so many parts.
  [[nodiscard]] Mail<dissection::Point> points_by_part(std::size_t parts) const;

  Array<Member> members;
  /// Their lists, one after another.
  Array<Index> neighbours;
};

}  // namespace cholfact::mpi
