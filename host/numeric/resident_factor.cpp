#include "numeric/resident_factor.hpp"

namespace cholfact {

ResidentFactor::ResidentFactor(const AssemblyTree& tree, ResidentPlan layout, Accelerator& gpu,
                               Accelerator::Plan plan)
    : tree_(tree),
      layout_(std::move(layout)),
      gpu_(gpu),
      plan_(std::move(plan)),
      flops_(total_flops(tree.fronts)),
      root_updates_(layout_.roots_size, "the update matrices that the GPU returns") {}

Pivots ResidentFactor::factor(std::span<const Scalar> values) {
  fetched_ = {};
  gpu_.count_flops(flops_);
  const Pivots pivots = gpu_.factor(plan_, values.data());
  gpu_.fetch(plan_, layout_.roots_offset, layout_.roots_size, root_updates_.data());
  return pivots;
}

ConstView ResidentFactor::update_of(Index root) const {
  const accel_front& front = layout_.fronts[root];
  return {root_updates_.data() + (front.update_offset - layout_.roots_offset), front.below,
          front.below, front.update_stride};
}

template <class Call>
std::optional<HostFactor> ResidentFactor::solve_or_fetch(const Call& call) {
  const std::lock_guard lock(mutex_);
  if (!fetched_.allocated()) {
    if (call()) return std::nullopt;
    Buffer panels(layout_.panels.size, "a copy of the GPU's factor");
    Accelerator::fetch_panels(plan_, layout_.panels.size, panels.data());
    fetched_ = std::move(panels);
  }
  return HostFactor{&tree_, &layout_.panels, fetched_.data()};
}

void ResidentFactor::solve(ConstView b, View x) {
  const auto fetched = solve_or_fetch([&] { return Accelerator::solve(plan_, b, x); });
  if (fetched) substitute(*fetched, b, x);
}

void ResidentFactor::sweep(Direction direction, View y) {
  const auto fetched = solve_or_fetch([&] { return Accelerator::sweep(plan_, direction, y); });
  if (fetched) cholfact::sweep(*fetched, direction, y);
}

}  // namespace cholfact
