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

/// Cuts the nodes into stretches, in order, so that this many workers can share the closed ones.
/// Node i needs no node before earliest[i].
std::vector<Stretch> find_stretches(Array<Index> earliest, int workers);

/// The same for a forest in postorder, given each node's parent.
std::vector<Stretch> stretches_of_forest(std::span<const Index> parent, int workers);

/// Calls task(number, nodes) for each closed stretch.
template <class Task>
void for_each_closed(const std::vector<Stretch>& stretches, Workers& workers, const Task& task) {
  workers.for_each(static_cast<Index>(stretches.size()), [&](Index s) {
    if (stretches[s].is_closed) task(s, stretches[s].nodes);
  });
}

/// Calls task(node) for each node, after those that it needs. One worker takes the top.
template <class Task>
void ascend(const std::vector<Stretch>& stretches, Workers& workers, const Task& task) {
  const auto take = [&](Range nodes) {
    for (Index node = nodes.begin; node < nodes.end; ++node) task(node);
  };
  for_each_closed(stretches, workers, [&](Index /*number*/, Range nodes) { take(nodes); });
  for (const Stretch& stretch : stretches) {
    if (!stretch.is_closed) take(stretch.nodes);
  }
}

}  // namespace cholfact
