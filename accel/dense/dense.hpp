#pragma once

#include <atomic>

#include "dense/call.hpp"
#include "dense/workspace_pool.hpp"
#include "failure.hpp"

namespace accel {

/// The dense routines of accel.h, with its arguments and rules. Each checks its arguments, declines
/// work below the cutoff, and runs the rest in a workspace that it has to itself. Any number of
/// threads may call. They throw Failure.
class Dense {
 public:
  /// The device and the tally must outlive this object.
  Dense(Device& device, Tally& tally, const accel_options& options);

  [[nodiscard]] int cutoff() const { return cutoff_; }

  void reserve();

  void potrf(const accel_matrix* a, accel_pivots* pivots);
  void trsm(const accel_matrix* l, const accel_matrix* t);
  void trsm_syrk(const accel_matrix* l, const accel_matrix* t, const accel_matrix* u,
                 std::uint32_t mode);
  void gemm(const accel_matrix* a, const accel_matrix* b, const accel_matrix* c,
            std::uint32_t mode);

  void flag(const accel_matrix* matrix, std::uint32_t mode);
  void unflag(const accel_matrix* matrix, std::uint32_t mode);
  void submit();
  void flush(const accel_matrix* part, std::uint32_t mode);
  void synchronize();

  /// Makes the host's copy of a matrix the only one. The tests' stand-in needs that before it
  /// declines a call at will; libaccel declines none that touches a flagged output.
  void release(const accel_matrix* matrix);

  /// Makes all later work on the device fail.
  void note_fault() { broken_ = true; }

  /// The room for flagged matrices, which is the same at every call.
  [[nodiscard]] std::span<Scalar> room();

  /// Empties that room for a transient plan, the borrower, and keeps the dense routines out while
  /// `work` runs.
  template <class Work>
  void lend(const void* borrower, const Work& work) {
    const WorkspacePool::Lease lease = workspaces_.first();
    guard([&] {
      lease.cache()->release();
      lease.workspace().channel->wait();
    });
    borrower_ = borrower;
    work();
  }

  /// The same for a borrower that comes back. Refuses it if what it left is gone.
  template <class Work>
  void revisit(const void* borrower, const Work& work) {
    const WorkspacePool::Lease lease = workspaces_.first();
    require(borrower_ == borrower, "the transient plan has no factor on the device");
    work();
  }

  /// Call this when a borrower is destroyed, since another may get its address.
  void forget(const void* borrower) { borrower_.compare_exchange_strong(borrower, nullptr); }

 private:
  [[nodiscard]] Block block_of(const accel_matrix* matrix) const;
  [[nodiscard]] Region region_of(const accel_matrix* matrix, std::uint32_t mode) const;
  [[nodiscard]] Region triangle_of(const accel_matrix* matrix) const;

  /// T = T L^-T, and then U -= T T^T unless U is empty.
  void solve_and_update(const Region& l, const Region& t, const Region& u, Use::Access u_access);

  /// Runs a computing routine, or declines it. `depth` is its inner dimension.
  template <class Work>
  void compute(std::span<const Use> uses, int depth, double flops, const Work& work);

  void require_unbroken() const {
    if (broken_) throw Failure(ACCEL_FAILED, "the GPU failed in an earlier call");
  }

  /// Runs work that uses a channel. After a fault, the state of the queues and the copies is
  /// unknown, so all such work fails from then on.
  template <class Work>
  void guard(const Work& work) {
    require_unbroken();
    try {
      work();
    } catch (...) {
      note_fault();
      throw;
    }
  }

  Tally& tally_;
  int cutoff_;
  bool is_single_;
  bool has_libraries_;
  WorkspacePool workspaces_;
  std::atomic<const void*> borrower_ = nullptr;
  std::atomic<bool> broken_ = false;
};

}  // namespace accel
