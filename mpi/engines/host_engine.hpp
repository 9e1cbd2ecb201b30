#pragma once

#include <limits>
#include <optional>

#include "engines/offloaded_share.hpp"

namespace cholfact::mpi {

/// The engine of a rank whose shares lie in host memory. Each item runs at once, on the threads or,
/// for shares that pass the cutoff, with a GPU's dense routines.
class HostEngine final : public Engine {
 public:
  /// All must outlive this object. The device may be null.
  HostEngine(const RankPlan& plan, const TreeFactor& subforest, DenseDevice* device);

  [[nodiscard]] Memory memory() const override { return Memory::host; }
  const Schedule& prepare(Phase phase, Index columns) override { return schedule(phase, columns); }

  /// That of a factorization. Solves have a wire of their own.
  [[nodiscard]] Count wire_size() const { return totals_.wire_size; }
  void reserve(Scalar* shared_wire) override;
  [[nodiscard]] Count unreserved_bytes() const override;

  void begin_factorization(const Values& values, std::span<Scalar> guides) override;
  void end_factorization(std::span<Scalar> diagonals) override;
  void move_panels(Transit transit, Count offset, std::span<Scalar> host) override {
    move_scalars(transit, spaces_.at(Space::fronts, offset), host.data(), std::ssize(host));
  }

  void begin_solve(Index columns) override;
  void begin_pass(ConstVectors b, Vectors x) override;

  void compute(const Schedule& schedule, Index task, Interruptions& interruptions) override;
  void copy(Lane lane, const Scalar* from, Scalar* to, Count size) override;
  void follow(Lane /*lane*/, Lane /*other*/, Count /*item*/) override {}
  [[nodiscard]] Count ended(Lane /*lane*/) override { return std::numeric_limits<Count>::max(); }

 private:
  [[nodiscard]] Arithmetic arithmetic_of(Index share) const override { return arithmetic_[share]; }
  [[nodiscard]] Count memory_size() const;

  const TreeFactor& subforest_;
  ThreadTeam team_;
  std::vector<Arithmetic> arithmetic_;
  ScheduleTotals totals_;
  Count scratch_size_ = 0;

  /// The arena, the operands, the scratch and the values.
  Buffer memory_;
  Buffer own_wire_;
  Scalar* wire_ = nullptr;
  /// The wire and the vectors of solves, for up to so many columns.
  Buffer solve_memory_;
  Index solve_columns_ = 0;

  Scalar shift_ = 0;
  std::optional<OffloadedShare> offloaded_;
};

}  // namespace cholfact::mpi
