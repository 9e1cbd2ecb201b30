#include "mapping/bundles.hpp"

#include <algorithm>
#include <cmath>

namespace cholfact::mpi {
namespace {

/// The ranks balance if no bundle has more than this part of a rank's work.
constexpr double most_of_share = 0.25;

/// A subtree with less than this part is not shared anyway.
constexpr double light_part_of_share = 1.0 / 64;

class Bundler {
 public:
  Bundler(const AssemblyTree& tree, int ranks)
      : fronts(tree.fronts),
        has_adopted(tree.front_count()),
        tree_(tree),
        work_(subtree_costs(tree.fronts)),
        share_(work_of(tree.forest.children(none)) / ranks) {}

  void bundle_children(Index f) {
    if (is_light(f)) return;
    const auto children = tree_.forest.children(f);
    for (auto first = children.begin(); first != children.end();) {
      const auto end = std::find_if(first, children.end(), [&](Index c) { return !is_light(c); });
      cut_run(f, {first, end});
      first = end == children.end() ? end : end + 1;
    }
  }

  std::vector<Supernode> fronts;
  std::vector<bool> has_adopted;

 private:
  [[nodiscard]] bool is_light(Index f) const { return work_[f] < light_part_of_share * share_; }

  [[nodiscard]] double work_of(std::span<const Index> roots) const {
    double work = 0;
    for (const Index root : roots) work += work_[root];
    return work;
  }

  /// A bundle may leave an update matrix as large as its parent, which its work must outweigh.
  void cut_run(Index f, std::span<const Index> run) {
    if (run.size() <= least_crowd) return;
    const double work = work_of(run);
    const double update = overhead({.below = tree_.fronts[f].height()}, cpu_costs);
    const double each = work / std::clamp(std::floor(work / update), 1.0,
                                          std::ceil(work / (most_of_share * share_)));
    double left = each;
    for (auto first = run.begin(), last = first; last != run.end(); ++last) {
      left -= work_[*last];
      if (left > 0 && last + 1 != run.end()) continue;
      adopt(f, {first, last + 1});
      first = last + 1;
      left += each;
    }
  }

  void adopt(Index f, std::span<const Index> siblings) {
    std::vector<std::size_t> terms(tree_.fronts[f].height());
    for (const Index child : siblings) {
      for (const Index position : tree_.parent_positions_of(child)) ++terms[position];
    }
    if (std::ranges::max(terms) <= least_crowd) return;
    const Index last = siblings.back();
    for (const Index child : siblings.first(siblings.size() - 1)) fronts[child].parent = last;
    fronts[last].below = static_cast<Index>(std::ssize(terms) - std::ranges::count(terms, 0));
    has_adopted[last] = true;
  }

  const AssemblyTree& tree_;
  /// Of each front's subtree.
  std::vector<double> work_;
  double share_;
};

}  // namespace

std::pair<std::vector<Supernode>, std::vector<bool>> bundle_crowds(const AssemblyTree& tree,
                                                                   int ranks) {
  Bundler bundler(tree, ranks);
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (tree.is_crowded(f)) bundler.bundle_children(f);
  }
  return {std::move(bundler.fronts), std::move(bundler.has_adopted)};
}

}  // namespace cholfact::mpi
