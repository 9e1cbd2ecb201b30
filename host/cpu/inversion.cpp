#include "cpu/inversion.hpp"

#include <array>
#include <optional>

#include "cpu/inverse_front.hpp"
#include "support/buffer.hpp"
#include "support/thread_team.hpp"

namespace cholfact {
namespace {

/// The fronts of the top at one depth, and the subtrees that hang there.
struct Level {
  std::vector<Index> fronts;
  std::vector<Index> subtrees;
  /// Where each task's subtrees start, and then their number.
  std::vector<Index> batches{0};
};

/// A front's inverse is needed until its children have copied from it. So those at even depths and
/// those at odd depths each have a *side* of the memory: level by level in the top, and as a stack
/// in each thread's subtrees.
class Inversion {
 public:
  Inversion(const HostPanels& factor, const InverseParts& parts, int threads)
      : factor_(factor),
        tree_(*factor.tree),
        parts_(parts),
        depths_(depths_of(tree_.fronts)),
        firsts_(first_descendants(tree_.fronts)),
        offsets_(tree_.front_count()) {
    const std::vector<double> costs = subtree_costs(tree_.fronts);
    double total = 0;
    for (const Index root : tree_.forest.children(none)) total += costs[root];
    // Waking a thread takes about as long as this much work.
    constexpr double cost_per_thread = 1e6;
    team_ = ThreadTeam(static_cast<int>(std::clamp<double>(total / cost_per_thread, 1, threads)),
                       Patience{2000});
    split(costs, total / (team_.size() == 1 ? 1 : 16 * team_.size()));
    workers_size_ = stack_sizes_[0] + stack_sizes_[1] + InverseFront::scratch_size;
    memory_ = Buffer(top_sizes_[0] + top_sizes_[1] + team_.size() * workers_size_,
                     "the selected inversion");
    for (const Supernode& front : tree_.fronts) tallest_ = std::max(tallest_, front.height());
    rows_.resize(Count{tallest_} * team_.size());
  }

  void run() {
    for (const Level& level : levels_) run(level);
  }

 private:
  struct Task {
    Index front;
    Index i;
    Index j;
    Index counter;
  };

  void split(const std::vector<double>& costs, double most_cost) {
    std::vector<Index> fronts(tree_.forest.children(none).begin(),
                              tree_.forest.children(none).end());
    for (std::size_t side = 0; !fronts.empty(); side ^= 1) {
      Level& level = levels_.emplace_back();
      Count size = 0;
      double batch_cost = 0;
      for (const Index f : std::exchange(fronts, {})) {
        if (costs[f] <= most_cost) {
          place_subtree(f);
          level.subtrees.push_back(f);
          batch_cost += costs[f];
          if (batch_cost < most_cost / 8) continue;
          level.batches.push_back(static_cast<Index>(level.subtrees.size()));
          batch_cost = 0;
        } else {
          offsets_[f] = std::exchange(size, size + InverseFront::size(tree_.fronts[f]));
          level.fronts.push_back(f);
          std::ranges::copy(tree_.forest.children(f), std::back_inserter(fronts));
        }
      }
      level.batches.push_back(static_cast<Index>(level.subtrees.size()));
      top_sizes_.at(side) = std::max(top_sizes_.at(side), size);
    }
  }

  /// A subtree's fronts are taken from the last to the first.
  void place_subtree(Index root) {
    std::array<Count, 2> used{};
    for (Index f = root; f >= firsts_[root]; --f) {
      const Index side = depths_[f] % 2;
      offsets_[f] = used.at(side);
      used.at(side) += InverseFront::size(tree_.fronts[f]);
      stack_sizes_.at(side) = std::max(stack_sizes_.at(side), used.at(side));
      if (firsts_[f] == f) used.at(side) = offsets_[f];
      const Index parent = tree_.fronts[f].parent;
      if (f != root && firsts_[parent] == firsts_[f]) used.at(1 - side) = offsets_[parent];
    }
  }

  [[nodiscard]] Scalar* scratch_of(int worker) const {
    return memory_.data() + top_sizes_[0] + top_sizes_[1] + worker * workers_size_;
  }
  [[nodiscard]] InverseFront in_top(Index f) const {
    return {factor_, f, memory_.data() + depths_[f] % 2 * top_sizes_[0] + offsets_[f]};
  }
  [[nodiscard]] InverseFront in_subtree(Index f, int worker) const {
    return {factor_, f,
            scratch_of(worker) + InverseFront::scratch_size + depths_[f] % 2 * stack_sizes_[0] +
                offsets_[f]};
  }
  [[nodiscard]] std::optional<InverseFront> parent_in_top(Index f) const {
    const Index parent = tree_.fronts[f].parent;
    return parent == none ? std::nullopt : std::optional(in_top(parent));
  }

  void deliver(const InverseFront& front, Index j, int worker) {
    front.deliver(j, parts_, rows_.data() + Count{tallest_} * worker, scratch_of(worker));
  }

  void run_subtree(Index root, int worker) {
    for (Index f = root; f >= firsts_[root]; --f) {
      const InverseFront front = in_subtree(f, worker);
      const auto parent = f == root ? parent_in_top(f) : in_subtree(tree_.fronts[f].parent, worker);
      for (Index i = 0; i < front.block_count(); ++i) front.gather(parent ? &*parent : nullptr, i);
      for (Index j = front.strip_count() - 1; j >= 0; --j) {
        for (Index i = front.block_count() - 1; i >= j; --i)
          front.compute(i, j, scratch_of(worker));
        deliver(front, j, worker);
      }
    }
  }

  /// The fronts take turns with their strips, so that a task seldom waits.
  [[nodiscard]] std::vector<Task> block_tasks(const Level& level, Index& counters) const {
    std::vector<Task> tasks;
    for (const Index f : level.fronts) {
      const InverseFront front = in_top(f);
      for (Index j = front.strip_count() - 1; j >= 0; --j) {
        for (Index i = front.block_count() - 1; i >= j; --i) tasks.push_back({f, i, j, counters});
      }
      counters += front.block_count();
    }
    std::ranges::stable_sort(tasks, {}, [&](const Task& task) {
      return std::pair((tree_.fronts[task.front].width - 1) / block_side - task.j,
                       task.i == task.j);
    });
    return tasks;
  }

  void run(const Level& level) {
    std::vector<std::pair<Index, Index>> rows;
    for (const Index f : level.fronts) {
      for (Index i = in_top(f).block_count() - 1; i >= 0; --i) rows.emplace_back(f, i);
    }
    const auto batches = static_cast<Index>(level.batches.size() - 1);
    team_.for_each(batches + static_cast<Index>(rows.size()), [&](Index task, int worker) {
      if (task < batches) {
        for (Index s = level.batches[task]; s < level.batches[task + 1]; ++s)
          run_subtree(level.subtrees[s], worker);
      } else {
        const auto [f, i] = rows[task - batches];
        const auto parent = parent_in_top(f);
        in_top(f).gather(parent ? &*parent : nullptr, i);
      }
    });

    Index counters = 0;
    const std::vector<Task> tasks = block_tasks(level, counters);
    Progress progress(counters);
    team_.for_each(static_cast<Index>(tasks.size()), [&](Index task, int worker) {
      const auto [f, i, j, counter] = tasks[task];
      in_top(f).compute(i, j, scratch_of(worker), &progress, counter);
      if (i == j) deliver(in_top(f), j, worker);
    });
  }

  const HostPanels& factor_;
  const AssemblyTree& tree_;
  const InverseParts& parts_;
  std::vector<Index> depths_;
  std::vector<Index> firsts_;
  /// Of each front within its side.
  std::vector<Count> offsets_;
  std::vector<Level> levels_;
  std::array<Count, 2> top_sizes_{};
  std::array<Count, 2> stack_sizes_{};
  Count workers_size_ = 0;
  Index tallest_ = 0;
  ThreadTeam team_;
  Buffer memory_;
  Array<Index> rows_;
};

}  // namespace

void invert(const HostPanels& factor, const InverseParts& parts, int threads) {
  Inversion inversion(factor, parts, threads);
  if (parts.entries != nullptr && factor.tree->unread_values > 0)
    std::fill_n(parts.entries, factor.tree->value_count(), Scalar{0});
  inversion.run();
}

}  // namespace cholfact
