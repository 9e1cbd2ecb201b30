#pragma once

#include <vector>

#include "support/array.hpp"
#include "support/workers.hpp"

namespace cholfact {

/// Consecutive nodes of a tree whose children come before their parents.
struct Stretch {
  Range nodes;
  /// Whether they need no node outside the stretch, as whole subtrees do. The others are the top.
  bool is_closed = false;
};

/// The nodes of a tree, in stretches that workers can share.
class Stretches {
 public:
  /// The nodes from first[i] to i are closed, as the subtree of i is in a postorder. Fewer nodes
  /// than `least_shared` are not worth sharing.
  Stretches(std::span<const Index> first, Workers& workers,
            Index least_shared = items_per_task / 4);

  [[nodiscard]] std::span<const Stretch> all() const { return stretches_; }

  /// Calls task(number, nodes) on the workers for each stretch that is closed, or each that is not.
  template <class Task>
  void for_each(bool closed, const Task& task) const {
    workers_.for_each(static_cast<Index>(stretches_.size()), [&](Index s) {
      if (stretches_[s].is_closed == closed) task(s, stretches_[s].nodes);
    });
  }

  /// Calls task(node) for each node, after its descendants. One worker takes the top.
  template <class Task>
  void ascend(const Task& task) const {
    const auto take = [&](Index /*number*/, Range nodes) {
      for (Index node = nodes.begin; node < nodes.end; ++node) task(node);
    };
    for_each(true, take);
    for (const Stretch& stretch : stretches_) {
      if (!stretch.is_closed) take(0, stretch.nodes);
    }
  }

  /// The same, before its descendants.
  template <class Task>
  void descend(const Task& task) const {
    const auto take = [&](Index /*number*/, Range nodes) {
      for (Index node = nodes.end - 1; node >= nodes.begin; --node) task(node);
    };
    for (auto stretch = stretches_.rbegin(); stretch != stretches_.rend(); ++stretch) {
      if (!stretch->is_closed) take(0, stretch->nodes);
    }
    for_each(true, take);
  }

 private:
  Workers& workers_;
  std::vector<Stretch> stretches_;
};

}  // namespace cholfact
