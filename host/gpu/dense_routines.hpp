#pragma once

#include "factor/dense_device.hpp"
#include "gpu/connection.hpp"

namespace cholfact {

/// libaccel's dense routines, as the fronts in host memory use them.
class DenseRoutines final : public DenseDevice {
 public:
  /// Takes their memory now, and not in the middle of a factorization, or throws Declined. Up to
  /// `callers` threads will call at once. The connection must outlive this object.
  DenseRoutines(Connection& connection, int callers, bool caches_outputs);

  /// The bytes that flagged matrices and streamed parts have.
  [[nodiscard]] Count room() const { return room_; }

  [[nodiscard]] Cutoff cutoff() const override { return cutoff_; }
  [[nodiscard]] bool has_failed() const override { return connection_.has_failed(); }
  void count_flops(double flops) override { connection_.count_flops(flops); }

  bool cholesky(DenseOperand a) override;
  bool solve_right(DenseOperand l, DenseOperand t) override;
  bool subtract_outer(DenseOperand a, DenseOperand b, DenseOperand c) override;
  bool solve_and_update(DenseOperand l, DenseOperand t, DenseOperand u,
                        dense::Output output) override;

  Flag flag_input(DenseOperand matrix) override;
  Flag flag_output(DenseOperand matrix, Part part) override;
  [[nodiscard]] bool caches_outputs() const override { return caches_outputs_; }
  void flush(DenseOperand matrix, Part part) override;
  void submit() override;

 private:
  void unflag(DenseOperand view) override;
  Flag flag(DenseOperand view, std::uint32_t mode);

  [[nodiscard]] std::unique_lock<std::mutex> wait_for_place();
  /// Offers a call that computes these flops.
  template <class Call>
  bool offer(double flops, const Call& call);

  Connection& connection_;
  accel_context* context_;
  bool caches_outputs_;
  Count room_ = 0;
  Cutoff cutoff_;
  /// Were a call declined because the GPU is busy, the bits would depend on timing. So callers go
  /// one at a time unless there is a place for each.
  bool has_place_for_each_ = false;
  std::mutex one_at_a_time_;
};

}  // namespace cholfact
