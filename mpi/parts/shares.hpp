#pragma once

#include <span>

#include "parts/rank_part.hpp"
#include "parts/top_tree.hpp"

namespace cholfact::mpi {

/// What the leader tells a rank of the cooperative fronts.
struct Allotment {
  static auto members(auto& self) { return std::tie(self.shares, self.rows_of_a); }

  /// Without their entries.
  std::vector<Share> shares;
  /// For each place in the rank's vector after its subforest's columns.
  std::vector<Index> rows_of_a;
};

/// Gives the ranks their shares, and lays out their vectors.
std::vector<Allotment> allot_shares(const TopTree& top, std::span<const Report> reports,
                                    Index block_size);

}  // namespace cholfact::mpi
