#include "engines/host_engine.hpp"

#include <algorithm>

#include "factor/blas.hpp"
#include "layout/load.hpp"

namespace cholfact::mpi {

HostEngine::HostEngine(const RankPlan& plan, const TreeFactor& subforest, DenseDevice* device)
    : Engine(plan),
      subforest_(subforest),
      team_(plan.part.shares.empty() ? 1 : subforest.threads()) {
  for (std::size_t s = 0; s < plan.part.shares.size(); ++s) {
    const Share& share = plan.part.shares[s];
    const bool offloads =
        device != nullptr &&
        device->cutoff().is_passed_by(share.pivots.size(), flops_of(share, plan.layout.shares[s]));
    arithmetic_.push_back(offloads ? Arithmetic::offloaded : Arithmetic::simd);
    if (offloads && !offloaded_) offloaded_.emplace(*device, plan.layout);
    if (offloads || share.pivot_columns() == 0) continue;
    const Index width = std::min(share.grid.block_size(), share.pivot_columns());
    scratch_size_ =
        std::max(scratch_size_, in_scalars(plan.storage, tile_scratch_size(width, team_.size())));
  }
  totals_ = factorization_totals();
}

Count HostEngine::memory_size() const {
  return plan_.arena_size() + totals_.operand_size + scratch_size_ + plan_.part.value_count;
}

Count HostEngine::unreserved_bytes() const {
  return memory_.allocated() ? 0 : (memory_size() + wire_size()) * scalar_bytes + totals_.bytes;
}

void HostEngine::reserve(Scalar* shared_wire) {
  if (shared_wire == nullptr && !own_wire_.allocated())
    own_wire_ = Buffer(wire_size(), "the messages between ranks");
  wire_ = shared_wire != nullptr ? shared_wire : own_wire_.data();
  if (memory_.allocated()) return;
  if (offloaded_) require_blas_buffers(team_.size());
  memory_ = Buffer(memory_size(), "the fronts that ranks share");
  spaces_[Space::fronts] = {memory_.data()};
  spaces_[Space::operands] = {memory_.data() + plan_.arena_size()};
  spaces_[Space::values] = {spaces_.at(Space::operands, totals_.operand_size + scratch_size_)};
}

// Nothing writes to the space `given`.

void HostEngine::begin_factorization(const Values& values, std::span<Scalar> guides) {
  spaces_[Space::given] = {const_cast<Scalar*>(values.entries.data())};
  spaces_[Space::guides] = {guides.data()};
  spaces_[Space::wire] = {wire_};
  shift_ = values.shift;
}

void HostEngine::begin_pass(ConstVectors b, Vectors x) {
  spaces_[Space::given] = {const_cast<Scalar*>(b.data), b.stride};
  spaces_[Space::result] = {x.data, x.stride};
}

void HostEngine::end_factorization(std::span<Scalar> diagonals) {
  // A factorization that was cancelled has not finished its share.
  if (offloaded_) offloaded_->abandon();
  std::copy_n(wire_, diagonals.size(), diagonals.begin());
}

void HostEngine::begin_solve(Index columns) {
  const Count rows = plan_.part.vector_rows;
  if (columns > solve_columns_) {
    solve_memory_ = Buffer(rows * columns + solve_wire_size(columns), "the vectors of a solve");
    solve_columns_ = columns;
  }
  spaces_[Space::vectors] = {solve_memory_.data(), rows};
  spaces_[Space::wire] = {solve_memory_.data() + rows * solve_columns_};
}

void HostEngine::compute(const Schedule& schedule, Index task, Interruptions& interruptions) {
  const HostWork work{plan_,
                      schedule.storage,
                      spaces_,
                      subforest_,
                      shift_,
                      best_kernels(),
                      spaces_.at(Space::operands, totals_.operand_size),
                      team_,
                      interruptions};
  const auto dispatch = [&]<class Op>(const Op& op) {
    if constexpr (requires { offloaded_->perform(work, op); }) {
      if (arithmetic_[op.share] == Arithmetic::offloaded) return offloaded_->perform(work, op);
    }
    if constexpr (std::is_same_v<Op, CopyRows>) {
      if (offloaded_) offloaded_->forget(work, op.to);
    }
    if constexpr (!std::is_same_v<Op, FinishOffloading>) perform(work, op);
  };
  for (const Operation& operation : schedule.tasks[task].operations)
    std::visit(dispatch, operation);
}

void HostEngine::copy(Lane /*lane*/, const Scalar* from, Scalar* to, Count size) {
  constexpr Index size_of_task = 1 << 14;
  team_.for_each_piece({0, static_cast<Index>(size)}, size_of_task, [&](Range part) {
    std::copy_n(from + part.begin, part.size(), to + part.begin);
  });
}

}  // namespace cholfact::mpi
