#pragma once

#include <vector>

#include "analysis/symbolic/supernodes.hpp"
#include "mapping/grid.hpp"

namespace cholfact::mpi {

/// The ranks of each front. A kept front is cooperative even on one rank.
struct Mapping {
  [[nodiscard]] bool is_individual(std::size_t f) const {
    return ranks_of[f].size() == 1 && (!keeps_last || f + 1 < ranks_of.size());
  }

  std::vector<Range> ranks_of;
  bool keeps_last = false;
};

/// Consecutive columns of L that belong to one rank, or to one cooperative front.
struct Territory {
  [[nodiscard]] bool is_shared() const { return grid.ranks().size() > 1; }
  [[nodiscard]] int owner(Index row, Index column) const {
    return is_shared() ? grid.owner(row, column) : grid.ranks().begin;
  }

  Range columns;
  Grid grid;
};

/// All of a mapping that every process must know.
inline std::vector<Territory> territories_of(std::span<const Supernode> fronts,
                                             const Mapping& mapping, Index block_size) {
  const std::vector<Range>& ranks_of = mapping.ranks_of;
  std::vector<Territory> all;
  for (std::size_t f = 0; f < fronts.size(); ++f) {
    const Range columns{fronts[f].first_column, fronts[f].first_column + fronts[f].width};
    const bool goes_on = f > 0 && mapping.is_individual(f) && mapping.is_individual(f - 1) &&
                         ranks_of[f].begin == ranks_of[f - 1].begin;
    if (!goes_on) all.push_back({columns, Grid(ranks_of[f], block_size)});
    all.back().columns.end = columns.end;
  }
  return all;
}

inline const Territory& territory_of(std::span<const Territory> all, Index column) {
  return *std::ranges::upper_bound(all, column, {},
                                   [](const Territory& t) { return t.columns.end; });
}

}  // namespace cholfact::mpi
