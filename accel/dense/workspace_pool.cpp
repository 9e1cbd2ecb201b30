#include "dense/workspace_pool.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"

namespace accel {
namespace {

constexpr Offset default_bytes = Offset{1} << 30;

/// Pieces of 8 MiB pay for waking the threads that copy them. A further workspace's caller copies
/// by itself, and its pieces stay in its cache.
constexpr int first_edge = 1024;
constexpr int further_edge = 512;

/// The further workspaces together take at most a quarter of the memory, and this much each.
constexpr Offset further_size = (Offset{96} << 20) / bytes_of<Scalar>(1);
constexpr int most_workspaces = 32;

}  // namespace

WorkspacePool::Lease::~Lease() {
  {
    const std::lock_guard lock(owner_.mutex_);
    workspace_.busy = false;
  }
  owner_.freed_.notify_all();
}

Cache* WorkspacePool::Lease::cache() const {
  return &workspace_ == &owner_.workspaces_.front() ? &*owner_.cache_ : nullptr;
}

WorkspacePool::Lease WorkspacePool::first() {
  std::unique_lock lock(mutex_);
  open();
  freed_.wait(lock, [&] { return !workspaces_.front().busy; });
  workspaces_.front().busy = true;
  return {*this, workspaces_.front()};
}

WorkspacePool::Lease WorkspacePool::any() {
  const std::lock_guard lock(mutex_);
  open();
  // The first is the quickest, but calls on flagged matrices can use no other.
  const std::size_t start = cache_->empty() ? 0 : 1;
  for (std::size_t s = start; s < start + workspaces_.size(); ++s) {
    Workspace& workspace = workspaces_[s % workspaces_.size()];
    if (!std::exchange(workspace.busy, true)) return {*this, workspace};
  }
  throw Failure(ACCEL_DECLINED, "the GPU is busy with other calls", ACCEL_CAUSE_BUSY);
}

bool WorkspacePool::flagged(Block block, bool outputs_only) const {
  const std::lock_guard lock(mutex_);
  return cache_ && cache_->touches(block, outputs_only);
}

void WorkspacePool::open() {
  if (cache_) return;
  try {
    const Offset least = bytes_of<Scalar>(Workspace::least_size);
    const std::span<Scalar> memory =
        device_.take_memory(least, std::max(least, memory_ > 0 ? memory_ : default_bytes));
    const Offset units = std::ssize(memory) / 4 / Workspace::least_size;
    const Offset further = std::min<Offset>(std::clamp(callers_, 1, most_workspaces) - 1, units);
    const Offset size =
        further == 0 ? 0 : std::min(further_size, units / further * Workspace::least_size);

    workspaces_.emplace_back(device_, memory.subspan(further * size), first_edge);
    for (Offset s = 0; s < further; ++s) {
      workspaces_.emplace_back(device_, memory.subspan(s * size, size), further_edge);
    }
  } catch (const std::exception& error) {
    workspaces_.clear();
    device_.return_memory();
    throw Failure(ACCEL_DECLINED, error.what(), cause_of(error));
  }
  cache_.emplace(workspaces_.front(), tally_);
  tally_.cache_bytes = static_cast<Offset>(workspaces_.front().heap.memory().size_bytes());
  tally_.callers = static_cast<int>(workspaces_.size());
}

}  // namespace accel
