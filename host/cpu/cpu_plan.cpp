#include "cpu/cpu_plan.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "cpu/block_tasks.hpp"
#include "support/free_space.hpp"

namespace cholfact {
namespace {

using Step = CpuPlan::Step;

/// Less work than this, in flops, does not pay for a thread.
constexpr double least_cost_per_worker = 4e6;

/// A front with this many flops for each worker keeps them busy without its siblings. Taking such
/// fronts in postorder leaves fewer update matrices waiting than taking them by depth.
constexpr double heavy_cost_per_worker = 4e9;

enum class Source : std::uint8_t { cpu, offloaded, streamed, streamed_root };

class Planner {
 public:
  Planner(const AssemblyTree& tree, const GpuShare& gpu, CpuPlan& plan)
      : tree_(tree),
        streamed_(gpu.streamed),
        plan_(plan),
        depth_(depths_of(tree.fronts)),
        sources_(tree.front_count(), Source::cpu) {
    plan_.panels = PanelLayout(tree.front_count());
    plan_.updates.assign(tree.front_count(), {});
    plan_.update_strides.assign(tree.front_count(), 0);
    plan_.folded.resize(tree.front_count());
    plan_.steps.clear();
    plan_.streamed_offsets.clear();
    plan_.stack_offsets.clear();
    for (Index f = 0; gpu.offloads && f < tree.front_count(); ++f) {
      if (gpu.offloads(tree.fronts[f])) sources_[f] = Source::offloaded;
    }
    for (const StreamedLayout& part : streamed_) {
      std::fill_n(sources_.begin() + part.fronts.begin, part.fronts.size(), Source::streamed);
      for (const StreamedLayout::Root& root : part.roots) {
        sources_[root.front] = Source::streamed_root;
        plan_.update_strides[root.front] = root.stride;
      }
    }
    for (Index f = 0; f < tree.front_count(); ++f) {
      plan_.folded[f] = tree.is_folded(f) && sources_[f] == Source::cpu;
    }
  }

  void split(int threads) {
    std::vector<double> cost = subtree_costs(tree_.fronts);
    double total = 0;
    for (Index f = 0; f < tree_.front_count(); ++f) {
      if (tree_.fronts[f].parent == none) total += cost[f];
    }
    plan_.workers = static_cast<int>(std::clamp<double>(total / least_cost_per_worker, 1, threads));
    // A single worker has a top only so that large update matrices can borrow memory.
    const double limit = std::max(total / (subtrees_per_worker * plan_.workers),
                                  plan_.workers == 1 ? heavy_cost_per_worker : 0);

    // Whatever waits for a streamed part belongs to the top.
    constexpr double endless = std::numeric_limits<double>::infinity();
    for (Index f = 0; f < tree_.front_count(); ++f) {
      const Index parent = tree_.fronts[f].parent;
      if (sources_[f] == Source::streamed || sources_[f] == Source::streamed_root) {
        cost[f] = endless;
      }
      if (cost[f] == endless && parent != none) cost[parent] = endless;
    }
    TreeSplit split(tree_, cost, limit);
    plan_.subtrees = std::move(split.subtrees);
    plan_.batches = std::move(split.batches);
    plan_.top = std::move(split.top);
    std::erase_if(plan_.top, [&](Index f) { return sources_[f] == Source::streamed; });
  }

  /// Light fronts go first, a depth at a time. The others and their ancestors follow one by one. To
  /// save memory, so do all that have a block of their update matrix for each worker.
  void form_steps(bool saves_memory) {
    std::vector<Index>& top = plan_.top;
    std::vector<bool> alone(tree_.front_count());
    for (const Index f : top) {
      const Supernode& front = tree_.fronts[f];
      const Count side = UpdateMatrix::block_count(front);
      if (sources_[f] != Source::cpu || front.cost() > heavy_cost_per_worker * plan_.workers ||
          (saves_memory && side * (side + 1) / 2 >= plan_.workers)) {
        alone[f] = true;
      }
      if (alone[f] && front.parent != none) alone[front.parent] = true;
    }
    const auto light =
        static_cast<Index>(std::ranges::count_if(top, [&](Index f) { return !alone[f]; }));
    std::ranges::sort(top, {}, [&](Index f) { return std::pair<bool, Index>(alone[f], f); });

    for (const Range wave : sort_into_waves(std::span(top).first(light), depth_)) add_blocks(wave);
    auto part = streamed_.begin();
    for (Index i = light; i < std::ssize(top); i = plan_.steps.back().fronts.end) {
      if (sources_[top[i]] == Source::streamed_root) {
        const auto roots = static_cast<Index>((part++)->roots.size());
        plan_.steps.push_back({Step::Kind::streamed, {i, i + roots}});
      } else if (sources_[top[i]] == Source::offloaded) {
        plan_.steps.push_back({Step::Kind::offloaded, {i, i + 1}});
      } else {
        add_blocks({i, i + 1});
      }
    }
  }

  /// Returns where the panels of each step start, and where the last ends.
  std::vector<Count> place_panels() {
    for (const Range subtree : plan_.subtrees) {
      for (Index f = subtree.begin; f < subtree.end; ++f) append_panel(f);
    }
    std::vector<Count> starts{plan_.panels.size};
    auto part = streamed_.begin();
    for (const Step& step : plan_.steps) {
      if (step.kind == Step::Kind::streamed) {
        append_panels(*part++);
      } else {
        for (const Index f : plan_.fronts_of(step)) append_panel(f);
      }
      starts.push_back(plan_.panels.size);
    }
    return starts;
  }

  /// Goes back in time. A step needs its children's update matrices, and before it neither its own
  /// nor its panels exist.
  void place_updates(const std::vector<Count>& panel_starts) {
    // Kernels may read a few columns past the last panel.
    FreeSpace space(plan_.panels.size + sliver * sliver);
    std::vector<Index> needed;
    const auto need_children = [&](Index f) {
      for (const Index child : tree_.forest.children(f)) {
        if (!plan_.folded[child]) needed.push_back(child);
      }
    };
    const auto place_needed = [&] {
      std::ranges::sort(needed, {}, [&](Index f) { return std::pair(-update_size(f), f); });
      for (const Index f : needed) plan_.updates[f].offset = space.take(update_size(f));
      needed.clear();
    };

    if (tree_.front_count() > 0) need_children(none);
    place_needed();
    for (Count s = std::ssize(plan_.steps) - 1; s >= 0; --s) {
      const auto fronts = plan_.fronts_of(plan_.steps[s]);
      if (plan_.steps[s].kind != Step::Kind::streamed) std::ranges::for_each(fronts, need_children);
      place_needed();
      for (const Index f : fronts) space.release(plan_.updates[f].offset, update_size(f));
      space.release(panel_starts[s], panel_starts[s + 1] - panel_starts[s]);
    }

    Count stack_size = 0;
    for (const Range subtree : plan_.subtrees) {
      const auto size_of = [&](Index f) { return update_size(f); };
      stack_size =
          std::max(stack_size, stack_slots(tree_, depth_, subtree, size_of, plan_.updates));
    }
    for (int w = 0; w < plan_.workers; ++w) plan_.stack_offsets.push_back(space.take(stack_size));
    plan_.sums_offset = space.extent();
    const Count sums_bytes =
        Count{sizeof(SliverSums<Scalar>)} * plan_.crowds.tallest * plan_.workers;
    plan_.arena_size = space.extent() + sums_bytes / scalar_bytes;
  }

 private:
  [[nodiscard]] Count update_size(Index f) const { return plan_.update_size(f, tree_.fronts[f]); }

  void add_blocks(Range in_top) {
    const auto fronts = std::span(plan_.top).subspan(in_top.begin, in_top.size());
    std::ranges::sort(fronts, {}, [&](Index f) { return std::pair(-tree_.fronts[f].width, f); });
    plan_.steps.push_back({Step::Kind::blocks, in_top});
  }

  void append_panel(Index f) {
    const Supernode& front = tree_.fronts[f];
    PanelLayout& panels = plan_.panels;
    if (sources_[f] == Source::offloaded) {
      panels.places[f] = {panels.size, front.height(), front.width};
      panels.size += round_up<Count>(Count{front.height()} * front.width, sliver);
      plan_.update_strides[f] = front.below;
    } else {
      panels.places[f] = {.offset = panels.size};
      panels.size += TiledPanel::size(front);
    }
  }

  /// They lie as on the GPU, so that they arrive in place.
  void append_panels(const StreamedLayout& part) {
    PanelLayout& panels = plan_.panels;
    Index f = part.fronts.begin;
    for (const PanelPlace& place : part.panels.places) {
      panels.places[f++] = {panels.size + place.offset, place.stride, place.below_row};
    }
    plan_.streamed_offsets.push_back(panels.size);
    panels.size += round_up<Count>(part.panels.size, sliver);
  }

  const AssemblyTree& tree_;
  std::span<const StreamedLayout> streamed_;
  CpuPlan& plan_;
  std::vector<Index> depth_;
  std::vector<Source> sources_;
};

}  // namespace

// Where hubs make every update matrix large, those of a whole depth would far outweigh L.
CpuPlan::CpuPlan(const AssemblyTree& tree, int threads, const GpuShare& gpu) : crowds(tree) {
  for (const bool saves_memory : {false, true}) {
    Planner planner(tree, gpu, *this);
    planner.split(threads);
    planner.form_steps(saves_memory);
    planner.place_updates(planner.place_panels());
    if (workers == 1 || arena_size <= 3 * panels.size) break;
  }
  solves = {tree, workers};
}

const BlockTasks& CpuPlan::block_tasks(const AssemblyTree& tree) const {
  return block_tasks_.get(tree, *this);
}

Count CpuPlan::bytes(Index vectors, Storage storage) const {
  // A factor notes a part of the determinant for each front.
  const Count scalars =
      arena_doubles(storage) + solves.workspace_size(vectors, workers) + std::ssize(updates);
  return scalars * scalar_bytes + crowds.bytes() + solves.bytes() +
         bytes_of(subtrees, top, steps, panels.places, updates, update_strides);
}

}  // namespace cholfact
