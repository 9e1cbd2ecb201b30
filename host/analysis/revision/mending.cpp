#include "analysis/revision/mending.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/ordering/dissection/parts.hpp"
#include "analysis/ordering/dissection/vertex_cut.hpp"

namespace cholfact {
namespace {

using namespace dissection;

/// Places the *loose* vertices. The home of a neighbour that stays is an *anchor* of one.
class Mender {
 public:
  Mender(const Graph& graph, const Domains& domains, std::span<Index> homes, Workers& workers)
      : graph_(graph), domains_(domains), homes_(homes), workers_(workers) {}

  void run() && {
    Division loose{Array<Index>(graph_.n()), 1};
    for (Index v = 0; v < graph_.n(); ++v) loose.part[v] = homes_[v] == none ? 0 : 1;
    const Parts parts(graph_, loose);
    const auto names = parts.vertices().first(parts.range_of(0).size());
    find_anchors(names);
    place(parts.subgraph(0, workers_), names, domains_.subtree(domains_.root()), 0);
  }

 private:
  /// Where the paths from some anchors to the root meet, and the fronts on either side under it.
  struct Fork {
    Index front = none;
    std::array<Range, 2> sides;
  };

  void find_anchors(std::span<const Index> loose) {
    anchor_start_.assign(Count{graph_.n()} + 1, 0);
    std::vector<Index> seen_from(domains_.root() + 1, none);
    for (const Index v : loose) {
      anchor_start_[v] = std::ssize(anchors_);
      for (const Index u : graph_.neighbours(v)) {
        if (homes_[u] != none && std::exchange(seen_from[homes_[u]], v) != v) {
          anchors_.push_back(homes_[u]);
        }
      }
      anchor_start_[v + 1] = std::ssize(anchors_);
    }
  }

  [[nodiscard]] std::span<const Index> anchors_of(Index v) const {
    return {anchors_.data() + anchor_start_[v], anchors_.data() + anchor_start_[v + 1]};
  }

  /// Of these vertices' anchors among the fronts: the first, and the last that is not above it. The
  /// latter is `none` if all lie on one path.
  [[nodiscard]] std::pair<Index, Index> outermost_anchors(std::span<const Index> names,
                                                          Range fronts) const {
    std::vector<Index> within;
    for (const Index v : names) {
      std::ranges::copy_if(anchors_of(v), std::back_inserter(within),
                           [&](Index f) { return fronts.contains(f); });
    }
    const Index first = within.empty() ? fronts.begin : std::ranges::min(within);
    std::erase_if(within, [&](Index f) { return domains_.subtree(f).contains(first); });
    return {first, within.empty() ? none : std::ranges::max(within)};
  }

  /// Of many children, each side gets half.
  [[nodiscard]] Fork fork_of(Index first, Index last) const {
    Index front = last;
    while (!domains_.subtree(front).contains(first)) front = domains_.parent_of(front);
    const std::span<const Index> children = domains_.children_of(front);
    const auto lower = std::ranges::lower_bound(children, first);
    const auto upper = std::ranges::lower_bound(children, last);
    const Index middle = lower[(upper - lower - 1) / 2] + 1;
    return {front, {Range{domains_.subtree(*lower).begin, middle}, Range{middle, *upper + 1}}};
  }

  /// The numbers of those among the vertices that have an anchor among the fronts.
  [[nodiscard]] std::vector<Index> anchored_in(Range fronts, std::span<const Index> names) const {
    std::vector<Index> found;
    for (Index v = 0; v < std::ssize(names); ++v) {
      const auto is_within = [&](Index f) { return fronts.contains(f); };
      if (std::ranges::any_of(anchors_of(names[v]), is_within)) found.push_back(v);
    }
    return found;
  }

  void settle(std::span<const Index> names, Index home) {
    for (const Index v : names) homes_[v] = home;
  }

  // NOLINTBEGIN(misc-no-recursion): the depth is limited

  /// Finds homes among some whole subtrees. The vertices have no anchors but in and above those.
  void place(const Graph& graph, std::span<const Index> names, Range fronts, int depth) {
    constexpr int deepest = 64;
    const auto [first, last] = outermost_anchors(names, fronts);
    if (last == none) return settle(names, lowest_home_under(first));
    const Fork fork = fork_of(first, last);
    if (depth == deepest) return settle(names, fork.front);

    const Array<Side> side = lightest_cut(graph, anchored_in(fork.sides[left], names),
                                          anchored_in(fork.sides[right], names));
    const Parts parts(graph, {{side.begin(), side.end()}, 2});
    const auto names_in = [&](Index part) {
      const Range range = parts.range_of(part);
      std::vector<Index> some(range.size());
      for (Index k = 0; k < range.size(); ++k) some[k] = names[parts.vertices()[range.begin + k]];
      return some;
    };
    settle(names_in(between), fork.front);
    workers_.for_each(2, [&](Index s) {
      place(parts.subgraph(s, workers_), names_in(s), fork.sides.at(s), depth + 1);
    });
  }

  // NOLINTEND(misc-no-recursion)

  [[nodiscard]] Index lowest_home_under(Index f) const {
    return domains_.is_open_top(f) ? domains_.home_of(domains_.subtree(f).begin)
                                   : domains_.home_of(f);
  }

  const Graph& graph_;
  const Domains& domains_;
  std::span<Index> homes_;
  Workers& workers_;
  std::vector<Count> anchor_start_;
  std::vector<Index> anchors_;
};

}  // namespace

void mend_separators(const Graph& graph, const Domains& domains, std::span<Index> homes,
                     Workers& workers) {
  Mender(graph, domains, homes, workers).run();
}

}  // namespace cholfact
