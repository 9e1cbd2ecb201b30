#include "parts/divide.hpp"

#include <algorithm>
#include <limits>

#include "mapping/bundles.hpp"
#include "parts/shares.hpp"
#include "parts/subforests.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {
namespace {

using Spot = RouteBuilder::Spot;

/// Where a value of A is assembled. The rank is `none` for one that is not read.
struct Owner {
  int rank = none;
  bool individual = false;

  bool operator==(const Owner&) const = default;
};

/// Calls visit(source, owner) for each entry of A.
template <class Visit>
void for_each_owner(const AssemblyTree& tree, std::span<const Range> ranks_of, Index block_size,
                    const Visit& visit) {
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    const Grid grid(ranks_of[f], block_size);
    const bool individual = ranks_of[f].size() == 1;
    for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
      for (Count p = tree.entry_start[j]; p < tree.entry_start[j + 1]; ++p) {
        const int rank =
            individual ? ranks_of[f].begin : grid.owner(tree.row_at(f, tree.entry_positions[p]), j);
        visit(tree.entry_sources[p], Owner{rank, individual});
      }
    }
  }
}

/// Routes each value to its owner, and makes the tree's sources count among the owner's values. The
/// subforest's come first, as its factorization takes them alone. Otherwise they keep the callers'
/// order, so that they travel in long runs.
void route_values(AssemblyTree& tree, std::span<const Range> ranks_of, Index block_size,
                  const InputLayout& layout, std::span<RankPart> parts) {
  tree.read_values_from(layout.sources, layout.first_value.back());
  std::vector<Owner> owners(layout.first_value.back());
  for_each_owner(tree, ranks_of, block_size, [&](Count source, Owner owner) {
    owners[source] = owner;
    if (owner.individual) ++parts[owner.rank].value_count;
  });

  std::vector<Count> individual_count(parts.size());
  std::vector<Count> own_index(owners.size());
  RouteBuilder route;
  for (int holder = 0; holder < std::ssize(parts); ++holder) {
    const Count first = layout.first_value[holder];
    const Count end = layout.first_value[holder + 1];
    for (Count p = first; p < end;) {
      const Count run = p;
      const Owner owner = owners[run];
      while (p < end && owners[p] == owner) ++p;
      if (owner.rank == none) continue;
      Count& next = owner.individual ? individual_count[owner.rank] : parts[owner.rank].value_count;
      route.add({holder, run - first}, {owner.rank, next}, p - run);
      for (Count q = run; q < p; ++q) own_index[q] = next++;
    }
  }
  route.hand_out([&](int rank) -> Route& { return parts[rank].values; });
  for (Count& source : tree.entry_sources) source = own_index[source];
}

/// `spots` has each column's place in the route of the vectors.
void route_halos(const AssemblyTree& tree, std::span<const Spot> spots, const InputLayout& layout,
                 std::span<RankPart> parts) {
  RouteBuilder route;
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    const RankPart& part = parts[rank];
    std::vector<bool> is_routed(part.vector_rows);
    const auto need = [&](Index column, Count slot) {
      if (is_routed[slot] || (spots[column].rank == rank && spots[column].index == slot)) return;
      is_routed[slot] = true;
      const Index row = tree.permutation[column];
      const auto first = std::ranges::upper_bound(layout.first_row, row) - 1;
      route.add({static_cast<int>(first - layout.first_row.begin()), row - *first}, {rank, slot});
    };
    Count slot = part.subforest.tree.n();
    for (const Index row : part.subforest.boundary_rows) need(row, slot++);
    for (const Share& share : part.shares) {
      share.for_each_entry([&](Index i, Index j, Count /*source*/) {
        need(share.rows[i], share.row_slot(i));
        if (share.rows[i] != share.columns[j]) need(share.columns[j], share.column_slot(j));
      });
    }
  }
  route.hand_out([&](int rank) -> Route& { return parts[rank].halo; });
}

/// `spots` has those of the cooperative fronts' columns.
void route_vectors(const AssemblyTree& tree, std::vector<Spot> spots, const InputLayout& layout,
                   std::span<RankPart> parts) {
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    if (parts[rank].vector_rows > std::numeric_limits<Index>::max()) {
      fail(ErrorKind::resource, "rank ", rank, " would need vectors of over 2^31 rows");
    }
    Count local = 0;
    for (const Index j : parts[rank].subforest.global_columns) spots[j] = {rank, local++};
  }
  const auto add_route = [&](Route RankPart::*member, const Permutation& column_of_row) {
    RouteBuilder route;
    for (int holder = 0; holder < std::ssize(parts); ++holder) {
      for (Count row = layout.first_row[holder]; row < layout.first_row[holder + 1]; ++row) {
        route.add({holder, row - layout.first_row[holder]}, spots[column_of_row[row]]);
      }
    }
    route.hand_out([&](int rank) -> Route& { return parts[rank].*member; });
  };
  add_route(&RankPart::vectors, inverse(tree.permutation));
  add_route(&RankPart::ordered_vectors, inverse(places_in(tree.dictated, tree.permutation)));
  route_halos(tree, spots, layout, parts);
}

}  // namespace

std::vector<RankPart> divide(AssemblyTree tree, const InputLayout& layout, Index block_size,
                             const SharingCosts& costs, int threads) {
  std::vector<RankPart> parts(layout.first_row.size() - 1);
  const auto ranks = static_cast<int>(parts.size());
  const std::vector<bool> bundles = bundle_crowds(tree, ranks, threads);
  const std::vector<Range> ranks_of = map_to_subcubes(tree, ranks, block_size, costs, bundles);
  route_values(tree, ranks_of, block_size, layout, parts);
  const std::vector<Index> local_front = extract_subforests(tree, ranks_of, parts);
  std::vector<Spot> vector_spots(tree.n());
  build_shares(tree, ranks_of, block_size, local_front, parts, vector_spots);
  route_vectors(tree, std::move(vector_spots), layout, parts);
  return parts;
}

}  // namespace cholfact::mpi
