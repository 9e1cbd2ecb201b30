#include "analysis/symbolic/forest.hpp"

#include <numeric>

namespace cholfact {

Forest::Forest(std::span<const Index> parent)
    : start_(parent.size() + 3), children_(parent.size()) {
  // One place late, so that each start has moved to its list's end once that is filled.
  for (const Index node : parent) ++start_[Count{node} + 3];
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  for (Index node = 0; node < std::ssize(parent); ++node)
    children_[start_[parent[node] + 2]++] = node;
  start_.pop_back();
}

std::vector<Index> Forest::postorder() const {
  // Backwards, a postorder is a preorder that takes the last child first. The stack of that lies in
  // the places that are not yet filled.
  std::vector<Index> order(children_.size());
  auto top = std::ranges::copy(children(none), order.begin()).out;
  for (auto slot = order.rbegin(); slot != order.rend(); ++slot) {
    *slot = *--top;
    for (const Index child : children(*slot)) *top++ = child;
  }
  return order;
}

}  // namespace cholfact
