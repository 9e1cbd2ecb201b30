#pragma once

#include "analysis/input/own_rows.hpp"
#include "engines/lowering.hpp"
#include "gpu/gpu_factor.hpp"

namespace cholfact::mpi {

/// The engine of a rank whose shares stay on its GPU, beside its resident subtrees. The host only
/// queues their work and passes their messages.
class DeviceEngine final : public Engine {
 public:
  /// The most vectors in a pass. Their memory is taken at the start.
  static constexpr Index most_columns = 8;

  /// Takes all of its device memory, or throws Declined. The lists are a sibling's, or null. The
  /// others must outlive this object.
  DeviceEngine(const RankPlan& plan, const OwnRows& own, Connection& connection,
               GpuFactor& subforest, std::shared_ptr<DeviceLists> lists);

  [[nodiscard]] const std::shared_ptr<DeviceLists>& lists() const { return lists_; }
  [[nodiscard]] Count wire_size() const { return wire_size_; }

  [[nodiscard]] Memory memory() const override { return Memory::gpu; }
  const Schedule& prepare(Phase phase, Index columns) override;

  void begin_factorization(const Values& values, std::span<Scalar> guides) override;
  void end_factorization(std::span<Scalar> diagonals) override;
  void move_panels(Transit transit, Count offset, std::span<Scalar> host) override;

  void begin_solve(Index /*columns*/) override { throw_if_failed("the GPU solve failed"); }
  void begin_pass(ConstVectors b, Vectors x) override;
  void end_pass(Vectors x) override;
  void end_solve() override { throw_if_failed("the GPU solve failed"); }
  [[nodiscard]] bool finds_finite(ConstVectors vectors) override {
    return is_finite_on_gpu(connection_, view_of(vectors));
  }

  void compute(const Schedule& schedule, Index task, Interruptions& interruptions) override;
  void copy(Lane lane, const Scalar* from, Scalar* to, Count size) override;
  void follow(Lane lane, Lane other, Count item) override;
  [[nodiscard]] Count ended(Lane lane) override;

 private:
  [[nodiscard]] Arithmetic arithmetic_of(Index /*share*/) const override {
    return Arithmetic::device;
  }

  void take_memory(const OwnRows& own);
  /// Makes the batches of a schedule, or throws Declined.
  const Schedule& load(Phase phase, Index columns);
  void throw_if_failed(const char* what) const;

  Connection& connection_;
  Count wire_size_ = 0;
  GpuBuffer<Scalar> memory_;
  /// It has a buffer of its own, which other ranks may read.
  GpuBuffer<Scalar> wire_;
  std::shared_ptr<DeviceLists> lists_;
  Lowering lowering_;
  /// For each task of each schedule that is ready. A message has none.
  std::map<const Schedule*, std::vector<GpuQueue::Batch>> batches_;
  GpuQueue queue_;
};

}  // namespace cholfact::mpi
