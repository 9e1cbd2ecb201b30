#include "mapping/subcubes.hpp"

#include <algorithm>
#include <limits>

#include "mapping/bisection.hpp"

namespace cholfact::mpi {
namespace {

/// The search ends when more cooperative fronts could gain no more than this part of the time.
constexpr double tolerance = 0.01;

/// A bisection sorts its subtrees. Beyond this many it is not tried after every step, which keeps
/// the search nearly linear in the size of the tree.
constexpr Count subtrees_per_step = 32;

struct Group {
  Range ranks;
  std::vector<Subtree> subtrees;
};

struct Division {
  std::vector<Index> cooperative;
  Bisection below;
};

class Mapper {
 public:
  Mapper(const std::vector<Supernode>& fronts, Index block_size, const SharingCosts& costs,
         const std::vector<bool>& unshared)
      : fronts_(fronts),
        forest_(forest_of(fronts)),
        block_size_(block_size),
        costs_(costs),
        unshared_(unshared),
        work_(subtree_costs(fronts)) {}

  [[nodiscard]] std::vector<Subtree> subtrees_under(Index front) const {
    std::vector<Subtree> subtrees;
    for (const Index child : forest_.children(front)) subtrees.push_back({work_[child], child});
    return subtrees;
  }

  /// Chooses how many roots to share, by the modelled time of the group.
  [[nodiscard]] Division divide(std::vector<Subtree> heap, int ranks) const {
    std::make_heap(heap.begin(), heap.end());
    double work_left = 0;
    for (const Subtree& subtree : heap) work_left += subtree.work;

    std::vector<Index> shared;
    double shared_time = 0;
    Bisection best;
    Count best_shared = 0;
    double best_time = std::numeric_limits<double>::infinity();
    for (Count next_try = 0;;) {
      const bool is_last = heap.empty() || (!unshared_.empty() && unshared_[heap.front().root]);
      if (std::ssize(shared) >= next_try || is_last) {
        next_try = std::ssize(shared) + 1 + std::ssize(heap) / subtrees_per_step;
        if (Bisection split = bisect(heap, ranks); shared_time + split.time < best_time) {
          best_time = shared_time + split.time;
          best_shared = std::ssize(shared);
          best = std::move(split);
        }
      }
      if (is_last || shared_time + work_left / ranks >= best_time * (1 - tolerance)) break;

      const Index root = replace_heaviest_by_children(heap);
      shared.push_back(root);
      shared_time += time_when_shared(fronts_[root], ranks);
      work_left -= fronts_[root].cost();
    }
    shared.resize(best_shared);
    return {std::move(shared), std::move(best)};
  }

 private:
  Index replace_heaviest_by_children(std::vector<Subtree>& heap) const {
    std::pop_heap(heap.begin(), heap.end());
    const Index root = heap.back().root;
    heap.pop_back();
    for (const Subtree& child : subtrees_under(root)) {
      heap.push_back(child);
      std::push_heap(heap.begin(), heap.end());
    }
    return root;
  }

  /// A front can occupy no more ranks than it has blocks.
  [[nodiscard]] double time_when_shared(const Supernode& front, int ranks) const {
    const double side = static_cast<double>(front.height()) / block_size_;
    const double busy_ranks = std::clamp<double>(side * side / 2, 1, ranks);
    return costs_.latency + front.cost() * (1 + costs_.slowdown) / busy_ranks;
  }

  const std::vector<Supernode>& fronts_;
  Forest forest_;
  Index block_size_;
  SharingCosts costs_;
  const std::vector<bool>& unshared_;
  /// Of each front's subtree.
  std::vector<double> work_;
};

}  // namespace

std::vector<Range> map_to_subcubes(const std::vector<Supernode>& fronts, int ranks,
                                   Index block_size, const SharingCosts& costs,
                                   const std::vector<bool>& unshared) {
  const Mapper mapper(fronts, block_size, costs, unshared);
  std::vector<Range> ranks_of(fronts.size());
  std::vector<Group> groups{{{0, ranks}, mapper.subtrees_under(none)}};
  while (!groups.empty()) {
    Group group = std::move(groups.back());
    groups.pop_back();
    if (group.ranks.size() == 1 || group.subtrees.empty()) {
      for (const Subtree& subtree : group.subtrees) ranks_of[subtree.root] = group.ranks;
      continue;
    }
    auto [cooperative, below] = mapper.divide(std::move(group.subtrees), group.ranks.size());
    for (const Index f : cooperative) ranks_of[f] = group.ranks;
    const int middle = group.ranks.begin + below.first_ranks;
    groups.push_back({{group.ranks.begin, middle}, std::move(below.first)});
    groups.push_back({{middle, group.ranks.end}, std::move(below.second)});
  }
  for (Count f = std::ssize(fronts) - 1; f >= 0; --f) {
    if (ranks_of[f].size() == 0) ranks_of[f] = ranks_of[fronts[f].parent];
  }
  return ranks_of;
}

}  // namespace cholfact::mpi
