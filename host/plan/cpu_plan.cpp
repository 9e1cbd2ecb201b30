#include "plan/cpu_plan.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

namespace cholfact {
namespace {

/// Less work than this, in flops, does not pay for a thread.
constexpr double least_cost_per_worker = 4e6;

/// More subtrees balance better, but keep more update matrices waiting and lengthen the top.
constexpr double subtrees_per_worker = 4;

enum class Source : std::uint8_t { cpu, streamed, streamed_root };

/// Places the panels in the order of the fronts, those of a streamed part as the GPU has them.
std::vector<Source> lay_out_fronts(const AssemblyTree& tree,
                                   std::span<const StreamedLayout> streamed, CpuPlan& plan) {
  std::vector<Source> sources(tree.front_count(), Source::cpu);
  for (Index f = 0; f < tree.front_count();) {
    if (streamed.empty() || f < streamed.front().fronts.begin) {
      plan.panels.append(f, tree.fronts[f]);
      plan.update_strides[f] = tree.fronts[f].below;
      ++f;
      continue;
    }
    const StreamedLayout& part = streamed.front();
    for (const PanelPlace& place : part.panels.places) {
      plan.panels.places[f] = {plan.panels.size + place.offset, place.stride, place.below_row};
      sources[f++] = Source::streamed;
    }
    plan.streamed_offsets.push_back(
        std::exchange(plan.panels.size, plan.panels.size + part.panels.size));
    for (const StreamedLayout::Root& root : part.roots) {
      plan.update_strides[root.front] = root.stride;
      sources[root.front] = Source::streamed_root;
    }
    streamed = streamed.subspan(1);
  }
  return sources;
}

void split_into_subtrees(const AssemblyTree& tree, int threads, const std::vector<Source>& sources,
                         CpuPlan& plan) {
  const Index count = tree.front_count();
  std::vector<double> cost = subtree_costs(tree.fronts);
  std::vector<Index> first_descendant = identity_permutation(count);
  double total = 0;
  for (Index f = 0; f < count; ++f) {
    const Index parent = tree.fronts[f].parent;
    if (parent == none) {
      total += cost[f];
    } else {
      first_descendant[parent] = std::min(first_descendant[parent], first_descendant[f]);
    }
  }
  plan.workers = static_cast<int>(std::clamp<double>(total / least_cost_per_worker, 1, threads));
  const double limit = plan.workers == 1 ? total : total / (subtrees_per_worker * plan.workers);

  // Whatever waits for the GPU belongs to the top.
  constexpr double endless = std::numeric_limits<double>::infinity();
  for (Index f = 0; f < count; ++f) {
    if (sources[f] == Source::streamed_root) cost[f] = endless;
    if (cost[f] == endless && tree.fronts[f].parent != none) cost[tree.fronts[f].parent] = endless;
  }
  for (Index f = 0; f < count; ++f) {
    const Index parent = tree.fronts[f].parent;
    if (sources[f] == Source::streamed) continue;
    if (cost[f] > limit) {
      plan.top.push_back(f);
    } else if (parent == none || cost[parent] > limit) {
      plan.subtrees.push_back({first_descendant[f], f + 1});
      plan.is_subtree_root[f] = true;
      plan.offsets[f] = plan.roots_size;
      plan.roots_size += tree.fronts[f].update_size();
    }
  }
  std::stable_sort(plan.subtrees.begin(), plan.subtrees.end(),
                   [&](Range a, Range b) { return cost[a.end - 1] > cost[b.end - 1]; });
}

/// Stacks the update matrices of fronts that one thread takes in postorder, and returns the stack's
/// size. Even depths grow from one end and odd depths from the other, so a front writes its update
/// matrix straight to its final place while those of its children are still there.
Count stack_updates(const AssemblyTree& tree, const std::vector<Index>& depth,
                    std::span<const Index> fronts, CpuPlan& plan) {
  const auto stacked_size = [&](Index f) {
    return plan.is_subtree_root[f] ? 0 : Count{plan.update_strides[f]} * tree.fronts[f].below;
  };
  std::array<Count, 2> used{};
  Count peak = 0;
  for (const Index f : fronts) {
    const int end = depth[f] % 2;
    if (!plan.is_subtree_root[f]) plan.offsets[f] = used[end];
    used[end] += stacked_size(f);
    peak = std::max(peak, used[0] + used[1]);
    for (const Index child : tree.forest.children(f)) used[1 - end] -= stacked_size(child);
  }
  for (const Index f : fronts) {
    if (depth[f] % 2 == 1 && !plan.is_subtree_root[f]) {
      plan.offsets[f] = peak - plan.offsets[f] - stacked_size(f);
    }
  }
  return peak;
}

}  // namespace

CpuPlan::CpuPlan(const AssemblyTree& tree, int threads, std::span<const StreamedLayout> streamed)
    : panels(tree.front_count()),
      is_subtree_root(tree.front_count()),
      offsets(tree.front_count()),
      update_strides(tree.front_count()) {
  split_into_subtrees(tree, threads, lay_out_fronts(tree, streamed, *this), *this);

  const std::vector<Index> depth = depths_of(tree.fronts);
  const std::vector<Index> all_fronts = identity_permutation(tree.front_count());
  for (const Range subtree : subtrees) {
    const auto fronts = std::span(all_fronts).subspan(subtree.begin, subtree.size());
    stack_size = std::max(stack_size, stack_updates(tree, depth, fronts, *this));
  }
  workspace_size =
      roots_size + std::max(workers * stack_size, stack_updates(tree, depth, top, *this));
}

Count CpuPlan::bytes() const {
  return (panels.size + workspace_size) * scalar_bytes +
         bytes_of(subtrees, top, panels.places, offsets, update_strides);
}

}  // namespace cholfact
