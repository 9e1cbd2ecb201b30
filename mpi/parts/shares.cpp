#include "parts/shares.hpp"

#include <algorithm>
#include <map>

#include "parts/spread_front.hpp"

namespace cholfact::mpi {
namespace {

using Spot = RouteBuilder::Spot;

/// Smaller groups go first, so that no rank waits for a large group while a small one needs it.
/// Children still precede their parents.
std::vector<Index> cooperative_order(std::span<const TopFront> fronts) {
  std::vector<Index> order;
  for (Index f = 0; f < std::ssize(fronts); ++f) {
    if (fronts[f].local == none) order.push_back(f);
  }
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return fronts[a].ranks.size() < fronts[b].ranks.size();
  });
  return order;
}

class ShareBuilder {
 public:
  ShareBuilder(const TopTree& top, std::span<const Report> reports, Index block_size)
      : allotments(reports.size()), top_(top), reports_(reports), block_size_(block_size) {
    for (int rank = 0; rank < std::ssize(reports); ++rank) {
      add_slots(rank, reports[rank].boundary_rows);
      boundary_is_routed_.emplace_back(reports[rank].boundary_rows.size());
    }
  }

  void add_front(Index f) {
    const SpreadFront front(top_.fronts[f], block_size_);
    add_owners(f, front);
    RouteBuilder from_children;
    for (const Index c : top_.fronts[f].children) {
      const SpreadFront child(top_.fronts[c], block_size_);
      const std::vector<Index> positions = front.positions_of(top_.fronts[c].rows);
      add_pieces(c, cut_update(child, positions, front), f);
      for (Index i = 0; i < std::ssize(positions); ++i) {
        route_row(c, child, i, diagonal_spot(f, front, positions[i]), from_children);
      }
      share_numbers_.erase(c);
    }
    from_children.hand_out([&](Transfer&& out, Transfer&& in) {
      const int from = in.peer;
      share(f, out.peer).from_children.in.push_back(std::move(in));
      share(f, from).from_children.out.push_back(std::move(out));
    });
    for (const auto& [rank, number] : share_numbers_[f]) {
      share(f, rank).grid = front.grid;
      share(f, rank).pivots = top_.fronts[f].pivots;
      for (auto* pieces : {&share(f, rank).sent, &share(f, rank).received}) {
        std::stable_sort(pieces->begin(), pieces->end(),
                         [](const Piece& a, const Piece& b) { return a.peer < b.peer; });
      }
    }
  }

  std::vector<Allotment> allotments;

 private:
  /// Makes room in a rank's vector for these rows of L, and returns where that starts.
  Count add_slots(int rank, std::span<const Index> rows) {
    std::vector<Index>& slots = allotments[rank].rows_of_a;
    const Count first = reports_[rank].own_columns + std::ssize(slots);
    for (const Index row : rows) slots.push_back(top_.row_of_a(row));
    return first;
  }

  /// A rank gets a share of the front being added when it is first found to take part.
  Share& share(Index f, int rank) {
    std::vector<Share>& shares = allotments[rank].shares;
    const auto [found, is_new] =
        share_numbers_[f].try_emplace(rank, static_cast<Index>(shares.size()));
    return is_new ? shares.emplace_back() : shares[found->second];
  }

  void add_owners(Index f, const SpreadFront& front) {
    for (const int row : front.grid_rows) {
      for (const int column : front.grid_columns) {
        const int rank = front.grid.rank_at({row, column});
        Share& own = share(f, rank);
        own.place = {row, column};
        own.rows = front.in_grid_row[row];
        own.columns = front.in_grid_column[column];
        own.grid_rows = front.grid_rows;
        own.grid_columns = front.grid_columns;
        const auto pivots =
            std::span(own.columns).first(find_within(own.columns, top_.fronts[f].pivots).end);
        for (const Index j : pivots) own.rows_of_a.push_back(top_.row_of_a(j));
        own.vector_offset = add_slots(rank, own.rows);
        add_slots(rank, pivots);
      }
    }
  }

  void add_pieces(Index c, std::vector<RoutedPiece> pieces, Index f) {
    const Index local = top_.fronts[c].local;
    for (auto& [from, to, piece] : pieces) {
      piece.child = {local != none, local != none ? local : share_numbers_[c].at(from)};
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

  /// For row i of a child's update matrix.
  void route_row(Index c, const SpreadFront& child, Index i, Spot to, RouteBuilder& route) {
    const Index position = child.first_below + i;
    const Index row = child.indices[position];
    if (top_.fronts[c].local != none) {
      // A rank's subtrees share their boundary, and each row of it must count once.
      const int rank = top_.fronts[c].ranks.begin;
      const Index k = find_within(reports_[rank].boundary_rows, {row, row}).begin;
      if (!boundary_is_routed_[rank][k])
        route.add({rank, Count{reports_[rank].own_columns} + k}, to);
      boundary_is_routed_[rank][k] = true;
      return;
    }
    for (const int column : child.grid_columns) {
      const int rank = child.grid.rank_at({child.grid.row_of(row), column});
      route.add({rank, share(c, rank).vector_offset + child.local_rows[position]}, to);
    }
  }

  const TopTree& top_;
  std::span<const Report> reports_;
  Index block_size_;
  /// For the fronts whose parents are still to come: each rank's number for its share.
  std::map<Index, std::map<int, Index>> share_numbers_;
  std::vector<std::vector<bool>> boundary_is_routed_;
};

}  // namespace

std::vector<Allotment> allot_shares(const TopTree& top, std::span<const Report> reports,
                                    Index block_size) {
  ShareBuilder builder(top, reports, block_size);
  for (const Index f : cooperative_order(top.fronts)) builder.add_front(f);
  return std::move(builder.allotments);
}

}  // namespace cholfact::mpi
