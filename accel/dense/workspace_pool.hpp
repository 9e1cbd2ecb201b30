#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "dense/cache.hpp"

namespace accel {

/// The dense routines' share of the device: a workspace for each call that may run at once. The
/// first has most of the memory, and the cache.
class WorkspacePool {
 public:
  /// It takes nothing until a workspace is wanted. The device and the tally must outlive it.
  WorkspacePool(Device& device, Tally& tally, const accel_options& options)
      : device_(device), tally_(tally), memory_(options.dense_memory), callers_(options.callers) {}

  /// A workspace that the holder has to itself.
  class Lease {
   public:
    Lease(WorkspacePool& owner, Workspace& workspace) : owner_(owner), workspace_(workspace) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    [[nodiscard]] Workspace& workspace() const { return workspace_; }
    /// Null unless this is the first workspace.
    [[nodiscard]] Cache* cache() const;

   private:
    WorkspacePool& owner_;
    Workspace& workspace_;
  };

  /// Waits for the first workspace. Both of these decline if the workspaces cannot be set up.
  Lease first();
  /// Declines if all are busy.
  Lease any();

  /// See Cache::touches.
  [[nodiscard]] bool flagged(Block block, bool outputs_only) const;

 private:
  void open();

  Device& device_;
  Tally& tally_;
  Offset memory_;
  int callers_;
  std::deque<Workspace> workspaces_;
  std::optional<Cache> cache_;
  mutable std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace accel
