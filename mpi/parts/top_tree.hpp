#pragma once

#include <vector>

#include "analysis/symbolic/supernodes.hpp"
#include "input/subset.hpp"
#include "parts/territories.hpp"

// What the leader needs to know in order to cut the cooperative fronts into shares.
namespace cholfact::mpi {

/// A row of A that is a pivot, its column of L, and its place in the order that callers see.
struct Pivot {
  Index row;
  Index column;
  Index place;
};

/// What one rank reports of its part. Rows and columns are global.
struct Report {
  struct FrontRow {
    /// Of a cooperative front.
    Index first_column;
    Index row;

    auto operator<=>(const FrontRow&) const = default;
  };

  static auto members(auto& self) {
    return std::tie(self.own_columns, self.boundary_rows, self.root_rows, self.entry_rows,
                    self.pivots);
  }

  Index own_columns = 0;
  std::vector<Index> boundary_rows;
  /// The rows of one root of its subforest after another's.
  std::vector<Index> root_rows;
  /// Where it has entries of A below the pivots.
  std::vector<FrontRow> entry_rows;
  /// Those of cooperative fronts whose diagonal entries are its.
  std::vector<Pivot> pivots;
};

/// A cooperative front, or a child of one.
struct TopFront {
  Range pivots;
  Range ranks;
  /// If it is individual, its number in its rank's subforest.
  Index local = none;
  /// Below the pivots, and increasing.
  std::vector<Index> rows;
  std::vector<Index> children;
};

class TopTree {
 public:
  /// There is a report for each rank.
  TopTree(std::span<const Supernode> all, const Mapping& mapping, std::span<const Report> reports);

  /// For a cooperative front's column.
  [[nodiscard]] Index row_of_a(Index column) const { return rows_of_a_[columns_.number(column)]; }

  /// In postorder.
  std::vector<TopFront> fronts;

 private:
  Subset columns_;
  std::vector<Index> rows_of_a_;
};

}  // namespace cholfact::mpi
