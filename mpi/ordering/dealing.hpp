#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "analysis/graph/graph.hpp"

// How the parts of a dissection are dealt out to processes.
namespace cholfact::mpi {

/// The most vertices in a *domain*: a part that one process orders by itself. A few for each
/// balance the processes, and more would only make the top larger.
inline Index largest_domain(Index n, int ranks) {
  constexpr Index least = 1024;
  return std::max(least, n / ranks / 2);
}

/// Returns a process for each part. The largest goes first, to the one that has least so far.
template <class Parts>
std::vector<int> deal(const Parts& parts, int processes) {
  const auto size_of = [&](Index p) { return parts[p].places.size(); };
  Permutation order = identity_permutation(static_cast<Index>(parts.size()));
  std::ranges::sort(order, {}, [&](Index p) { return std::pair(-size_of(p), p); });
  using Load = std::pair<Index, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int process = 0; process < processes; ++process) loads.emplace(0, process);
  std::vector<int> owners(parts.size());
  for (const Index p : order) {
    const auto [load, process] = loads.top();
    loads.pop();
    loads.emplace(load + size_of(p), owners[p] = process);
  }
  return owners;
}

}  // namespace cholfact::mpi
