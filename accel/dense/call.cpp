#include "dense/call.hpp"

namespace accel {

Call::Call(Workspace& workspace, Cache* cache, std::span<const Use> uses)
    : workspace_(workspace), cache_(cache), uses_(uses) {
  const int count = static_cast<int>(uses.size());
  for (int index = 0; index < count; ++index) bound_[index].operand.host = uses[index].region.block;
  if (cache_ != nullptr) {
    cache_->begin_call();
    for (const Use& use : uses) cache_->announce(use.region);
    for (int index = 0; index < count; ++index) bind_flagged(index);
  }
  for (int index = 0; index < count; ++index) bind_own_copy(index);
}

Call::~Call() {
  for (const Bound& bound : bound_) {
    if (bound.owns_copy) workspace_.heap.release(bound.operand.device);
  }
}

void Call::bind_flagged(int index) {
  const Use& use = uses_[index];
  Cache::Entry* const entry = use.region.block.empty() ? nullptr : cache_->find(use.region);
  if (entry == nullptr) return;
  bound_[index].operand.device = *part_of_copy(entry->region, use.region, entry->copy);
  if (use.writes()) (entry->is_output ? entry->dirty : bound_[index].must_return) = true;
}

void Call::bind_own_copy(int index) {
  const Use& use = uses_[index];
  const Block host = use.region.block;
  Bound& bound = bound_[index];
  if (bound.operand.on_device() || !use.reused || host.empty()) return;

  // The two factors of a product are often the same rows.
  if (index > 0 && !use.writes() && bound_[0].operand.on_device()) {
    if (const auto shared = part_of_copy(uses_[0].region, use.region, bound_[0].operand.device)) {
      bound.operand.device = *shared;
      return;
    }
  }
  bound.operand.device = cache_ != nullptr ? cache_->make_room(host) : workspace_.heap.take(host);
  if (!bound.operand.on_device()) return;
  bound.owns_copy = true;
  bound.must_return = use.writes();
  workspace_.load(host, bound.operand.device, use.region.shape);
}

void Call::complete(int index) {
  if (!bound_[index].must_return || bound_[index].published) return;
  workspace_.channel->publish();
  bound_[index].published = true;
}

void Call::finish() {
  for (int index = 0; index < std::ssize(uses_); ++index) {
    if (!bound_[index].must_return) continue;
    complete(index);
    const Operand& operand = bound_[index].operand;
    workspace_.channel->download(operand.device, operand.host, uses_[index].region.shape);
  }
  workspace_.channel->finish_downloads();
}

}  // namespace accel
