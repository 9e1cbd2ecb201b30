#pragma once

#include <atomic>

#include "dense/call.hpp"
#include "dense/stations.hpp"
#include "failure.hpp"

namespace accel {

/// The dense routines of accel.h, with its arguments and rules. They throw Failure.
class Dense {
 public:
  /// The device and the tally must outlive this object.
  Dense(Device& device, Tally& tally, const accel_options& options);

  [[nodiscard]] int cutoff() const { return cutoff_; }

  void potrf(const accel_matrix* a, accel_pivots* pivots);
  void trsm_syrk(const accel_matrix* l, const accel_matrix* t, const accel_matrix* u,
                 std::uint32_t mode);
  void gemm(const accel_matrix* a, const accel_matrix* b, const accel_matrix* c,
            std::uint32_t mode);

  void flag(const accel_matrix* matrix, std::uint32_t mode);
  void unflag(const accel_matrix* matrix, std::uint32_t mode);
  void flush(const accel_matrix* part, std::uint32_t mode);

  /// Makes the host's copy of a matrix the only one. The tests' stand-in needs that before it
  /// declines a call at will; libaccel declines none that touches a flagged output.
  void release(const accel_matrix* matrix);

  /// Makes all later work on the device fail.
  void note_fault() { broken_ = true; }

  /// The room for flagged matrices, which is the same at every call.
  [[nodiscard]] std::span<Scalar> room();

  /// Empties that room for a guest, and keeps the dense routines out while `work` runs.
  template <class Work>
  void lend(const void* guest, const Work& work) {
    const Stations::Hold hold = stations_.first();
    guard([&] {
      hold.cache()->release();
      hold.station().channel->wait();
    });
    guest_ = guest;
    work();
  }

  /// The same for a guest that comes back. Refuses it if what it left is gone.
  template <class Work>
  void revisit(const void* guest, const Work& work) {
    const Stations::Hold hold = stations_.first();
    require(guest_ == guest, "the transient plan has no factor on the device");
    work();
  }

  /// For a guest whose address may come to mean another.
  void forget(const void* guest) { guest_.compare_exchange_strong(guest, nullptr); }

 private:
  /// Runs a computing routine, or declines it. `depth` is its inner dimension.
  template <class Work>
  void compute(std::span<const Use> uses, int depth, double flops, const Work& work);

  /// Runs work that uses a channel. After a fault, the state of the queues and the copies is
  /// unknown, so all such work fails from then on.
  template <class Work>
  void guard(const Work& work) {
    if (broken_) throw Failure(ACCEL_FAILED, "the GPU failed in an earlier call");
    try {
      work();
    } catch (...) {
      note_fault();
      throw;
    }
  }

  Tally& tally_;
  int cutoff_;
  Stations stations_;
  std::atomic<const void*> guest_ = nullptr;
  std::atomic<bool> broken_ = false;
};

}  // namespace accel
