#include "numeric/tree_factor.hpp"

namespace cholfact {

void TreeFactor::reserve() {
  if (!gpu_.active() && !cpu_) cpu_.emplace(tree_, cpu_plan_);
}

Pivots TreeFactor::factor(std::span<const Scalar> values) {
  if (const std::optional<Pivots> pivots = gpu_.factor(values)) return *pivots;
  reserve();
  return cpu_->factor(values);
}

ConstView TreeFactor::update_of(Index root) const {
  return gpu_.active() ? gpu_.update_of(root) : cpu_->update_of(root);
}

void TreeFactor::solve(ConstView b, View x) {
  if (gpu_.active()) {
    gpu_.solve(b, x);
  } else {
    substitute(on_cpu(), b, x);
  }
}

void TreeFactor::sweep(Direction direction, View y) {
  if (gpu_.active()) {
    gpu_.sweep(direction, y);
  } else {
    cholfact::sweep(on_cpu(), direction, y);
  }
}

}  // namespace cholfact
