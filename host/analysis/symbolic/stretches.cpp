#include "analysis/symbolic/stretches.hpp"

#include <numeric>

namespace cholfact {

std::vector<Stretch> find_stretches(Array<Index> earliest, int workers) {
  const auto n = static_cast<Index>(earliest.size());
  // Widens each to the start of the shortest closed stretch that ends with its node.
  for (Index i = 0; i < n; ++i) {
    for (Index j = i - 1; j >= earliest[i]; j = earliest[j] - 1) {
      earliest[i] = std::min(earliest[i], earliest[j]);
    }
  }

  constexpr Index stretches_per_worker = 4;
  constexpr Index least_worth_sharing = 512;
  const Index longest =
      workers == 1 ? n : std::max(n / workers / stretches_per_worker, least_worth_sharing);
  std::vector<Stretch> stretches;
  for (Index end = n; end > 0; end = stretches.back().nodes.begin) {
    const bool closed = end - earliest[end - 1] <= longest;
    const Index begin = closed ? earliest[end - 1] : end - 1;
    if (stretches.empty() || stretches.back().is_closed != closed ||
        (closed && stretches.back().nodes.end - begin > longest)) {
      stretches.push_back({{begin, end}, closed});
    }
    stretches.back().nodes.begin = begin;
  }
  std::reverse(stretches.begin(), stretches.end());
  return stretches;
}

std::vector<Stretch> stretches_of_forest(std::span<const Index> parent, int workers) {
  Array<Index> first_child(parent.size());
  std::iota(first_child.begin(), first_child.end(), 0);
  for (auto node = static_cast<Index>(parent.size()) - 1; node >= 0; --node) {
    if (parent[node] != none) first_child[parent[node]] = node;
  }
  return find_stretches(std::move(first_child), workers);
}

}  // namespace cholfact
