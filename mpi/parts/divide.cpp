#include "parts/divide.hpp"

#include "input/ghosts.hpp"
#include "ordering/on_leader.hpp"
#include "parts/part_builder.hpp"

namespace cholfact::mpi {
namespace {

using Position = SpreadOrdering::Position;

/// Each rank gets its individual fronts, with their parents numbered among those.
Mail<Supernode> deliver_fronts(const Post& post, std::span<const Supernode> fronts,
                               const Mapping& mapping) {
  std::vector<Index> local;
  post.on_leader([&] {
    std::vector<Index> counts(post.ranks());
    for (std::size_t f = 0; f < fronts.size(); ++f)
      local.push_back(mapping.is_individual(f) ? counts[mapping.ranks_of[f].begin]++ : none);
  });
  return post.deliver<Supernode>([&](const auto& send) {
    for (std::size_t f = 0; f < fronts.size(); ++f) {
      Supernode front = fronts[f];
      if (front.parent != none) front.parent = local[front.parent];
      if (local[f] != none) send(mapping.ranks_of[f].begin, front);
    }
  });
}

/// All ranks share a kept front.
Mapping map_fronts(const SpreadOrdering& ordering, int ranks, const Sharing& sharing) {
  const auto map = [&](const std::vector<Supernode>& fronts) {
    return map_to_subcubes(fronts, ranks, sharing.block_size, sharing.costs, ordering.unshared);
  };
  if (ordering.kept == 0) return {map(ordering.fronts)};
  std::vector factored(ordering.fronts.begin(), ordering.fronts.end() - 1);
  for (Supernode& front : factored) {
    if (front.parent == std::ssize(factored)) front.parent = none;
  }
  Mapping mapping{map(factored), true};
  mapping.ranks_of.push_back({0, ranks});
  return mapping;
}

struct Assembled {
  Mail<Entry> entries;
  Mail<Pivot> pivots;
};

/// Takes the slice's entries and rows to their owners, in the numbering of L.
Assembled deliver_slice(const Post& post, Slice slice, Array<Position> positions,
                        std::span<const Territory> territories) {
  const Ghosts ghosts(post, slice.slicing, slice.rows);
  ghosts.fill(post, positions);
  struct Home {
    Index column;
    Index territory;
  };
  Array<Home> homes;
  post.together([&] {
    homes.reserve(positions.size());
    const Territory* territory = territories.data();
    for (const Position position : positions) {
      if (!territory->columns.contains(position.column))
        territory = &territory_of(territories, position.column);
      homes.push_back({position.column, static_cast<Index>(territory - territories.data())});
    }
    for (Index& row : slice.rows) row = ghosts.local(row);
  });

  const Index first = slice.columns.begin;
  Assembled result;
  result.entries = post.deliver<Entry>([&](const auto& send) {
    slice.for_each_entry([&](Entry entry) {
      const Home one = homes[entry.row];
      const Home other = homes[entry.column - first];
      const Index row = std::max(one.column, other.column);
      const Index column = std::min(one.column, other.column);
      send(territories[std::min(one.territory, other.territory)].owner(row, column),
           {row, column, entry.source});
    });
  });
  result.pivots = post.deliver<Pivot>([&](const auto& send) {
    for (Index i = 0; i < slice.columns.size(); ++i) {
      const auto [column, place] = positions[i];
      send(territories[homes[i].territory].owner(column, column), {first + i, column, place});
    }
  });
  return result;
}

}  // namespace

std::vector<RankPart> divide(const Post& post, Slice slice, SpreadOrdering ordering,
                             const InputLayout& layout, Sharing sharing, Workers& workers) {
  Mapping mapping;
  std::vector<Territory> territories;
  post.on_leader([&] {
    mapping = map_fronts(ordering, post.ranks(), sharing);
    territories = territories_of(ordering.fronts, mapping, sharing.block_size);
  });
  post.broadcast(territories);
  const Mail<Supernode> fronts = deliver_fronts(post, ordering.fronts, mapping);
  Assembled own = deliver_slice(post, std::move(slice), std::move(ordering.positions), territories);

  const Range ranks = post.own_ranks();
  std::vector<PartBuilder> builders;
  const std::vector<Report> reports = post.send_letters<Report>([&] {
    Letters<Report> letters;
    for (int k = 0; k < ranks.size(); ++k) {
      builders.emplace_back(ranks.begin + k, layout, fronts[k], own.entries[k], own.pivots[k],
                            workers);
      letters.emplace_back(0, builders.back().report(territories));
    }
    own = {};
    return letters;
  });
  std::vector<Allotment> allotments = post.send_letters<Allotment>([&] {
    Letters<Allotment> letters;
    if (!post.leads()) return letters;
    const TopTree top(ordering.fronts, mapping, reports);
    for (Allotment& allotment : allot_shares(top, reports, sharing.block_size)) {
      letters.emplace_back(post.process_of(static_cast<int>(letters.size())), std::move(allotment));
    }
    return letters;
  });
  std::vector<Request> requests = post.send_letters<Request>([&] {
    Letters<Request> letters;
    for (int k = 0; k < ranks.size(); ++k) {
      builders[k].add_shares(std::move(allotments[k]));
      for (Request& request : builders[k].requests()) {
        letters.emplace_back(post.process_of(request.holder), std::move(request));
      }
    }
    return letters;
  });

  std::vector<RankPart> parts;
  post.together([&] {
    for (Request& request : requests)
      builders[request.holder - ranks.begin].grant(std::move(request));
    for (PartBuilder& builder : builders) parts.push_back(std::move(builder).part());
    for (RankPart& part : parts) {
      for (Share& share : part.shares)
        share.is_kept = ordering.kept > 0 && share.pivots.end == layout.first_row.back();
    }
  });
  return parts;
}

std::vector<RankPart> divide(const SymmetricMatrix& a, const AssemblyTree& tree, int ranks,
                             Sharing sharing) {
  const Post post(ranks);
  Workers workers(0);
  SpreadOrdering ordering =
      spread_outline(post, {a.n, 1}, pattern_of(a),
                     {{tree.permutation, tree.fronts}, tree.dictated, {}, {}}, workers);
  return divide(post, Slice::of_whole(a), std::move(ordering), InputLayout::on_first_rank(a, ranks),
                sharing, workers);
}

}  // namespace cholfact::mpi
