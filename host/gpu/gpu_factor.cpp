#include "gpu/gpu_factor.hpp"

#include "gpu/gpu_memory.hpp"

namespace cholfact {
namespace {

/// More threads copy no faster than the link carries.
constexpr int most_threads = 16;

/// The copies come in bursts of loops that are each about as short as waking a thread. So the
/// threads stay awake through the sweeps of all but the longest solves, unless the tree is a rank's
/// and the fronts above it want their cores.
std::chrono::milliseconds patience_for(const AssemblyTree& tree) {
  return std::chrono::milliseconds(tree.boundary == 0 ? 20 : 2);
}

}  // namespace

ResidentFactor::ResidentFactor(const AssemblyTree& tree, Accelerator& gpu, int threads)
    : tree_(tree),
      layout_(tree),
      gpu_(gpu),
      pool_(std::min(threads, most_threads), patience_for(tree)),
      flops_(total_flops(tree.fronts)) {
  const Accelerator::Helpers helpers(&gpu_, &pool_);
  plan_ = gpu_.plan(layout_.describe(tree));
  if (plan_) root_updates_ = {layout_.roots_size, "the update matrices that the GPU returns"};
}

Pivots ResidentFactor::factor(const Values& values) {
  const Accelerator::Helpers helpers(&gpu_, &pool_);
  fetched_.reset();
  gpu_.count_flops(flops_);
  const Pivots pivots = gpu_.factor(plan_, values);
  gpu_.fetch(plan_, layout_.roots_offset, layout_.roots_size, root_updates_.data());
  return pivots;
}

void ResidentFactor::copy_diagonal(Scalar* diagonal) {
  const std::lock_guard lock(mutex_);
  const Accelerator::Helpers helpers(&gpu_, &pool_);
  Accelerator::fetch_factor(plan_, ACCEL_DIAGONAL, tree_.n(), diagonal);
}

UpdateMatrix ResidentFactor::update_of(Index root) const {
  const accel_front& front = layout_.fronts[root];
  return {root_updates_.data() + (front.update_offset - layout_.roots_offset), front.update_stride};
}

ResidentFactor::Copy ResidentFactor::fetch() {
  const Accelerator::Helpers helpers(&gpu_, &pool_);
  Copy copy{layout_.unpacked_layout(), {}};
  copy.panels = Buffer(copy.layout.size, "a copy of the GPU's factor");
  Accelerator::fetch_factor(plan_, 0, layout_.panels_size, copy.panels.data());
  layout_.unpack(copy.layout, copy.panels.data());
  return copy;
}

void ResidentFactor::lend(const std::function<void(const HostFactor&)>& borrow) {
  std::unique_lock lock(mutex_);
  const Copy copy = fetch();
  lock.unlock();
  borrow(factor_in(copy));
}

template <class Call>
std::optional<HostFactor> ResidentFactor::solve_or_fetch(const Call& call) {
  const std::lock_guard lock(mutex_);
  if (!fetched_) {
    const Accelerator::Helpers helpers(&gpu_, &pool_);
    if (call()) return std::nullopt;
    fetched_ = fetch();
  }
  return factor_in(*fetched_);
}

void ResidentFactor::solve(ConstVectors b, Vectors x) {
  // libaccel takes one stride for both.
  if (b.stride != x.stride && b.columns > 1) {
    copy_vectors(b, x);
    b = x;
  }
  const auto fetched = solve_or_fetch([&] { return Accelerator::solve(plan_, b, x); });
  if (!fetched) return;
  const HostVectors host(b, x);
  substitute(*fetched, host.b, host.x);
  host.deliver();
}

void ResidentFactor::sweep(Direction direction, View y) {
  const auto fetched = solve_or_fetch([&] { return Accelerator::sweep(plan_, direction, y); });
  if (fetched) cholfact::sweep(*fetched, direction, y);
}

}  // namespace cholfact
