// The Accelerator's computing calls, and what their statuses mean for the solver.

#include <cmath>
#include <cstdio>

#include "gpu/accelerator.hpp"
#include "gpu/arguments.hpp"
#include "gpu/gpu_memory.hpp"
#include "gpu/weak_symbols.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

std::uint32_t mode_of(Accelerator::Part part) {
  return part == Accelerator::Part::lower ? ACCEL_LOWER : 0;
}

bool solved(accel_status status) {
  if (status != ACCEL_OK && status != ACCEL_DECLINED) {
    // No status of accel.h tells this cause from a fault.
    const std::string_view message = accel_message();
    fail(message.ends_with("out of host memory") ? ErrorKind::resource : ErrorKind::other,
         "the GPU solve failed: ", message);
  }
  return status == ACCEL_OK;
}

}  // namespace

void Accelerator::copy(ConstView from, View to) {
  if (from.rows == 0 || from.columns == 0) return;
  if (!linked()) fail(ErrorKind::resource, "GPU memory was given, but libaccel is not linked");
  const std::array operands{matrix_of(from), matrix_of(to)};
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): all of libaccel is linked, or none
  const accel_status status = accel_gemm(nullptr, &operands[0], nullptr, &operands[1], ACCEL_COPY);
  if (status == ACCEL_OK) return;
  fail(status == ACCEL_DECLINED ? ErrorKind::resource : ErrorKind::other,
       "GPU memory could not be copied: ", accel_message());
}

void Accelerator::note_failure() {
  if (failed_.exchange(true)) return;
  // A pool's task must not throw, so the text goes where there is room already.
  std::snprintf(failure_.data(), failure_.size(), "%s", accel_message());
}

std::unique_lock<std::mutex> Accelerator::take_turn() {
  return takes_turns_ ? std::unique_lock(turn_) : std::unique_lock<std::mutex>();
}

template <class Call>
bool Accelerator::offer(const Call& call) {
  const auto turn = take_turn();
  const accel_status status = failed_ ? ACCEL_OK : call();
  if (status != ACCEL_OK && status != ACCEL_DECLINED) note_failure();
  return status != ACCEL_DECLINED;
}

template <class Call>
bool Accelerator::offer_work(double flops, const Call& call) {
  if (offer(call)) return true;
  flops_done_ -= flops;
  return false;
}

template <class Call>
void Accelerator::insist(const Call& call) {
  if (!offer(call)) note_failure();
}

Accelerator::Plan Accelerator::plan(const accel_tree& tree) {
  accel_resident* plan = nullptr;
  if (accel_plan(context_.get(), &tree, &plan) != ACCEL_OK) refusal_ = accel_message();
  return Plan(plan);
}

Pivots Accelerator::factor(const Plan& plan, const Values& values) {
  accel_pivots pivots{
      .size = sizeof(accel_pivots), .failed_column = none, .logdet = 0, .shift = values.shift};
  insist([&] { return accel_factor(plan.get(), values.entries.data(), &pivots); });
  return {pivots.failed_column, pivots.logdet};
}

void Accelerator::fetch(const Plan& plan, Count offset, Count count, Scalar* destination) {
  if (count > 0) insist([&] { return accel_fetch(plan.get(), offset, count, destination); });
}

bool Accelerator::solve(const Plan& plan, ConstVectors b, Vectors x) {
  const accel_status status = accel_solve(plan.get(), b.columns, b.stride, b.data, x.data);
  // These name the place.
  if (status == ACCEL_NOT_FINITE) check_right_hand_sides(HostVectors(b).b);
  if (status == ACCEL_OVERFLOW) check_solutions(HostVectors(x).b);
  return solved(status);
}

bool Accelerator::sweep(const Plan& plan, Direction direction, View y) {
  const accel_direction way = direction == Direction::forward ? ACCEL_FORWARD : ACCEL_BACKWARD;
  return solved(accel_sweep(plan.get(), way, y.columns, y.stride, y.data));
}

void Accelerator::fetch_factor(const Plan& plan, Count offset, Count count, Scalar* destination) {
  if (accel_fetch(plan.get(), offset, count, destination) != ACCEL_OK) {
    fail(ErrorKind::other, "the factor could not be fetched from the GPU: ", accel_message());
  }
}

/// The rule that libaccel has for a call.
bool Accelerator::passes_cutoff(Index width, double flops) const {
  return width >= cutoff_ && flops > 12 * std::pow(cutoff_ - 1.0, 3);
}

bool Accelerator::cholesky(View a) {
  const accel_matrix matrix = matrix_of(a);
  return offer_work(std::pow(a.rows, 3) / 3,
                    [&] { return accel_potrf(context_.get(), &matrix, nullptr); });
}

bool Accelerator::subtract_outer(ConstView a, ConstView b, View c) {
  const std::array operands{matrix_of(a), matrix_of(b), matrix_of(c)};
  return offer_work(2.0 * c.rows * c.columns * a.columns, [&] {
    return accel_gemm(context_.get(), &operands[0], &operands[1], &operands[2], 0);
  });
}

bool Accelerator::solve_right(ConstView l, View t, View u, dense::Output output) {
  const std::array operands{matrix_of(l), matrix_of(t), matrix_of(u)};
  return offer_work(1.0 * t.rows * t.columns * (t.columns + u.rows), [&] {
    return accel_trsm_syrk(context_.get(), &operands[0], &operands[1],
                           u.rows > 0 ? &operands[2] : nullptr,
                           output == dense::Output::overwrite ? ACCEL_OVERWRITE : 0);
  });
}

Accelerator::Flag Accelerator::flag(ConstView view, std::uint32_t mode) {
  const accel_matrix matrix = matrix_of(view);
  accel_status status = ACCEL_DECLINED;
  if (view.rows > 0 && view.columns > 0) {
    offer([&] { return status = accel_flag(context_.get(), &matrix, mode); });
  }
  return {status == ACCEL_OK ? this : nullptr, {view}};
}

Accelerator::Flag Accelerator::flag_input(ConstView matrix) {
  return flag(matrix, 0);
}

Accelerator::Flag Accelerator::flag_output(View matrix, Part part) {
  return u_cache_ ? flag(matrix, ACCEL_OUTPUT | mode_of(part)) : Flag();
}

/// libaccel must forget the pointer even after a failure.
void Accelerator::Unflag::operator()(Accelerator* gpu) const {
  const auto turn = gpu->take_turn();
  const accel_matrix flagged = matrix_of(matrix);
  if (accel_unflag(gpu->context_.get(), &flagged, ACCEL_DISCARD) != ACCEL_OK) gpu->note_failure();
}

void Accelerator::flush(View matrix, Part part) {
  const accel_matrix wanted = matrix_of(matrix);
  insist([&] { return accel_flush(context_.get(), &wanted, mode_of(part)); });
}

}  // namespace cholfact
