#include "analysis/symbolic/forest.hpp"

#include <numeric>

namespace cholfact {

Forest::Forest(std::span<const Index> parent)
    : start_(parent.size() + 2), children_(parent.size()) {
  for (const Index node : parent) ++start_[node + 2];
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  std::vector<Index> next = start_;
  for (Index node = 0; node < std::ssize(parent); ++node)
    children_[next[parent[node] + 1]++] = node;
}

std::vector<Index> Forest::postorder() const {
  // Backwards, a postorder is a preorder that takes the last child first.
  std::vector<Index> order(children_.size());
  std::vector<Index> stack(children(none).begin(), children(none).end());
  for (auto slot = order.rbegin(); slot != order.rend(); ++slot) {
    *slot = stack.back();
    stack.pop_back();
    stack.insert(stack.end(), children(*slot).begin(), children(*slot).end());
  }
  return order;
}

}  // namespace cholfact
