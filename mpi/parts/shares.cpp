#include "parts/shares.hpp"

#include <algorithm>
#include <map>

#include "parts/spread_front.hpp"

namespace cholfact::mpi {
namespace {

using Spot = RouteBuilder::Spot;

/// Smaller groups go first, so that no rank waits for a large group while a small one needs it.
/// Children still precede their parents.
std::vector<Index> cooperative_order(std::span<const Range> ranks_of) {
  std::vector<Index> order;
  for (Index f = 0; f < std::ssize(ranks_of); ++f) {
    if (ranks_of[f].size() > 1) order.push_back(f);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return ranks_of[a].size() < ranks_of[b].size(); });
  return order;
}

Range pivots_of(const SpreadFront& front) {
  return {front.indices.front(), front.indices.front() + front.first_below};
}

class ShareBuilder {
 public:
  ShareBuilder(const AssemblyTree& tree, std::span<const Range> ranks_of, Index block_size,
               std::span<const Index> local_front, std::span<RankPart> parts)
      : tree_(tree),
        ranks_of_(ranks_of),
        block_size_(block_size),
        local_front_(local_front),
        parts_(parts) {
    for (RankPart& part : parts) {
      const AssemblyTree& own = part.subforest.tree;
      part.vector_rows = own.n() + own.boundary;
      boundary_is_routed_.emplace_back(own.boundary);
    }
  }

  void add_front(Index f, std::span<Spot> vector_spots) {
    const SpreadFront front = spread(f);
    add_owners(f, front);
    add_entries(f, front);
    for (Index j = 0; j < front.first_below; ++j) {
      vector_spots[front.indices[j]] = diagonal_spot(f, front, j);
    }

    RouteBuilder from_children;
    for (const Index c : tree_.forest.children(f)) {
      const SpreadFront child = spread(c);
      add_pieces(c, child, f, front);
      route_vector(c, child, f, front, from_children);
      share_numbers_.erase(c);
    }
    from_children.hand_out([&](int rank) -> Route& { return share(f, rank).from_children; });
    for (const auto& [rank, number] : share_numbers_[f]) {
      share(f, rank).grid = front.grid;
      share(f, rank).pivots = pivots_of(front);
      for (auto* pieces : {&share(f, rank).sent, &share(f, rank).received}) {
        std::stable_sort(pieces->begin(), pieces->end(),
                         [](const Piece& a, const Piece& b) { return a.peer < b.peer; });
      }
    }
  }

 private:
  [[nodiscard]] SpreadFront spread(Index f) const {
    return {tree_, f, Grid(ranks_of_[f], block_size_)};
  }

  /// A rank gets a share of the front being added when it is first found to take part.
  Share& share(Index f, int rank) {
    std::vector<Share>& shares = parts_[rank].shares;
    const auto [found, is_new] =
        share_numbers_[f].try_emplace(rank, static_cast<Index>(shares.size()));
    return is_new ? shares.emplace_back() : shares[found->second];
  }

  void add_owners(Index f, const SpreadFront& front) {
    const Range pivots = pivots_of(front);
    for (const int row : front.grid_rows) {
      for (const int column : front.grid_columns) {
        const int rank = front.grid.rank_at({row, column});
        Share& own = share(f, rank);
        own.place = {row, column};
        own.rows = front.in_grid_row[row];
        own.columns = front.in_grid_column[column];
        own.grid_rows = front.grid_rows;
        own.grid_columns = front.grid_columns;
        for (const Index j : own.columns) {
          if (j < pivots.end) own.rows_of_a.push_back(tree_.permutation[j]);
        }
        own.entry_start = {0};
        own.vector_offset = parts_[rank].vector_rows;
        parts_[rank].vector_rows += std::ssize(own.rows) + own.pivot_columns();
      }
    }
  }

  void add_entries(Index f, const SpreadFront& front) {
    for (Index j = 0; j < front.first_below; ++j) {
      const Index column = front.indices[j];
      for (Count p = tree_.entry_start[column]; p < tree_.entry_start[column + 1]; ++p) {
        const Index i = tree_.entry_positions[p];
        Share& own = share(f, front.grid.owner(front.indices[i], column));
        own.entry_rows.push_back(front.local_rows[i]);
        own.entry_sources.push_back(tree_.entry_sources[p]);
      }
      for (const int row : front.grid_rows) {
        Share& own = share(f, front.grid.rank_at({row, front.grid.column_of(column)}));
        own.entry_start.push_back(std::ssize(own.entry_rows));
      }
    }
  }

  void add_pieces(Index c, const SpreadFront& child, Index f, const SpreadFront& front) {
    const bool individual = local_front_[c] != none;
    for (auto& [from, to, piece] : cut_update(child, tree_.parent_positions_of(c), front)) {
      piece.child = {individual, individual ? local_front_[c] : share_numbers_[c].at(from)};
      piece.peer = to;
      if (from == to) {
        share(f, to).kept.push_back(std::move(piece));
        continue;
      }
      share(f, to).received.push_back(
          {from, {}, piece.size, piece.heights, {}, std::exchange(piece.to, {})});
      share(f, from).sent.push_back(std::move(piece));
    }
  }

  /// Where the owner of a position's diagonal entry has that row of the vector.
  Spot diagonal_spot(Index f, const SpreadFront& front, Index position) {
    const int rank = front.grid.owner(front.indices[position], front.indices[position]);
    return {rank, share(f, rank).vector_offset + front.local_rows[position]};
  }

  void route_vector(Index c, const SpreadFront& child, Index f, const SpreadFront& front,
                    RouteBuilder& route) {
    const auto positions = tree_.parent_positions_of(c);
    for (Index i = 0; i < std::ssize(positions); ++i) {
      const Spot to = diagonal_spot(f, front, positions[i]);
      if (local_front_[c] != none) {
        // A rank's subtrees share their boundary, and each row of it must count once.
        const int rank = ranks_of_[c].begin;
        const AssemblyTree& own = parts_[rank].subforest.tree;
        const Index row = own.rows_of(local_front_[c])[i];
        if (!boundary_is_routed_[rank][row - own.n()]) route.add({rank, row}, to);
        boundary_is_routed_[rank][row - own.n()] = true;
        continue;
      }
      const Index position = child.first_below + i;
      for (const int column : child.grid_columns) {
        const int rank = child.grid.rank_at({child.grid.row_of(child.indices[position]), column});
        route.add({rank, share(c, rank).vector_offset + child.local_rows[position]}, to);
      }
    }
  }

  const AssemblyTree& tree_;
  std::span<const Range> ranks_of_;
  Index block_size_;
  std::span<const Index> local_front_;
  std::span<RankPart> parts_;
  /// For the fronts whose parents are still to come: each rank's number for its share.
  std::map<Index, std::map<int, Index>> share_numbers_;
  std::vector<std::vector<bool>> boundary_is_routed_;
};

}  // namespace

void build_shares(const AssemblyTree& tree, std::span<const Range> ranks_of, Index block_size,
                  std::span<const Index> local_front, std::span<RankPart> parts,
                  std::span<Spot> vector_spots) {
  ShareBuilder builder(tree, ranks_of, block_size, local_front, parts);
  for (const Index f : cooperative_order(ranks_of)) builder.add_front(f, vector_spots);
}

}  // namespace cholfact::mpi
