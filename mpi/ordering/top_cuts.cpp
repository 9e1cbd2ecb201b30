#include "ordering/top_cuts.hpp"

#include "ordering/dealing.hpp"

namespace cholfact::mpi {

using namespace dissection;

TopCuts::TopCuts(const Post& post, Index n, Array<Point> own_points, Workers& workers)
    : points(std::move(own_points)) {
  std::vector<Part> parts;
  post.together([&] { parts = {{{0, n}, {0, static_cast<Index>(points.size())}}}; });
  while (!parts.empty()) {
    const std::vector<LevelCut> cuts = find_cuts(post, parts, workers);
    post.together([&] { parts = apply(parts, cuts, largest_domain(n, post.ranks()), workers); });
  }
  for (std::vector<Part>* found : {&domains, &separators}) {
    std::ranges::sort(
        *found, {}, [](const Part& part) { return std::pair(part.places.begin, part.places.end); });
  }
}

std::vector<LevelCut> TopCuts::find_cuts(const Post& post, std::span<const Part> parts,
                                         Workers& workers) {
  std::vector<Index> numbers;
  const auto append = [&](const auto& some) {
    numbers.insert(numbers.end(), some.begin(), some.end());
  };
  post.together([&] {
    for (const Part& part : parts) append(LevelCut::bounds_of(points_of(part), workers));
  });
  post.keep_largest(numbers);

  std::vector<LevelCut> cuts;
  post.together([&] {
    auto next = numbers.begin();
    for (const Part& part : parts) {
      LevelCut::Bounds bounds;
      next = std::ranges::copy_n(next, bounds.size(), bounds.begin()).in;
      cuts.emplace_back(points_of(part), bounds, workers);
    }
    numbers.clear();
    for (const LevelCut& cut : cuts) append(cut.totals());
  });
  post.add_up(numbers);

  std::span<const Index> totals = numbers;
  for (LevelCut& cut : cuts) {
    cut.choose(totals.first(cut.totals().size()));
    totals = totals.subspan(cut.totals().size());
  }
  return cuts;
}

/// A part without a balanced cut needs a search, which is for its owner to make.
std::vector<TopCuts::Part> TopCuts::apply(std::span<const Part> parts,
                                          std::span<const LevelCut> cuts, Index largest,
                                          Workers& workers) {
  std::vector<Part> large;
  Array<Point> sorted;
  for (std::size_t p = 0; p < parts.size(); ++p) {
    if (!cuts[p].is_balanced()) {
      domains.push_back(parts[p]);
      continue;
    }
    sorted.resize(parts[p].points.size());
    cuts[p].apply(sorted, workers);
    std::ranges::copy(sorted, points.begin() + parts[p].points.begin);
    const Weights own_sizes = cuts[p].own_sizes();
    Part next{{0, parts[p].places.begin}, {0, parts[p].points.begin}};
    for (const Side side : {left, right, between}) {
      next = {{next.places.end, next.places.end + cuts[p].sizes()[side]},
              {next.points.end, next.points.end + own_sizes[side]}};
      (side == between                ? separators
       : next.places.size() > largest ? large
                                      : domains)
          .push_back(next);
    }
  }
  return large;
}

MovedParts::MovedParts(const Post& post, const SlicedGraph& graph, const TopCuts& cuts,
                       std::span<const TopCuts::Part> parts, std::span<const int> owners) {
  const auto for_each_point = [&](const auto& visit) {
    for (Index p = 0; p < std::ssize(parts); ++p) {
      for (const Point& point : cuts.points_of(parts[p]))
        visit(p, point, graph.own.neighbours(point.vertex));
    }
  };
  const auto write_members = [&](const auto& send) {
    for_each_point([&](Index p, const Point& point, std::span<const Index> list) {
      send(owners[p],
           {{point.levels, graph.ghosts.global(point.vertex)}, p, static_cast<Index>(list.size())});
    });
  };
  const auto write_lists = [&](const auto& send) {
    for_each_point([&](Index p, const Point& /*point*/, std::span<const Index> list) {
      for (const Index u : list) send(owners[p], graph.ghosts.global(u));
    });
  };
  members = post.exchange<Member>(write_members).items;
  neighbours = post.exchange<Index>(write_lists).items;
}

Mail<Point> MovedParts::points_by_part(std::size_t parts) const {
  return sorted_mail<Point>(static_cast<int>(parts), [&](const auto& send) {
    for (const Member& member : members) send(member.part, member.point);
  });
}

}  // namespace cholfact::mpi
