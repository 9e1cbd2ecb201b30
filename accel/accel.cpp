// The routines of accel.h: they check arguments and turn exceptions into statuses.

#include "accel/accel.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <optional>

#include "plan/validate.hpp"
#include "resident.hpp"
#include "runtime/callers_memory.hpp"

struct accel_context : accel::Context {
  using Context::Context;
};

struct accel_resident : accel::Resident {
  using Resident::Resident;
};

namespace {

using accel::CurrentDevice;
using accel::Dense;
using accel::require;

thread_local std::array<char, 512> message{};

/// Runs a routine's body. A fault of the device or a lack of host memory gives `on_fault`: a
/// routine that makes something new has changed nothing by then, and so can decline.
template <class Body>
accel_status guarded(accel_status on_fault, const Body& body) noexcept {
  const auto report = [](accel_status status, const char* text) {
    std::snprintf(message.data(), message.size(), "%s", text);
    return status;
  };
  try {
    body();
    return ACCEL_OK;
  } catch (const accel::Failure& failure) {
    return report(failure.status() == ACCEL_FAILED ? on_fault : failure.status(), failure.what());
  } catch (const std::bad_alloc&) {
    return report(on_fault, "libaccel ran out of host memory");
  } catch (const std::exception& error) {
    return report(on_fault, error.what());
  }
}

template <class Body>
accel_status with_plan(const accel_resident* plan, const Body& body) noexcept {
  return guarded(ACCEL_FAILED, [&] {
    require(plan != nullptr, "the plan is null");
    const CurrentDevice current(plan->device());
    body();
  });
}

template <class Body>
accel_status with_dense(accel_context* context, const Body& body) noexcept {
  return guarded(ACCEL_FAILED, [&] {
    require(context != nullptr, "the context is null");
    std::optional<CurrentDevice> current;
    try {
      current.emplace(context->device());
    } catch (const accel::Failure& failure) {
      // Nothing can have been lost on a device that was never opened.
      if (!context->is_open()) throw accel::Failure(ACCEL_DECLINED, failure.what());
      // The routine then fails without touching the device, and accel_unflag still unflags.
      context->dense().note_fault();
    }
    body(context->dense());
  });
}

/// If the device cannot even be selected, the host's part of the object is still freed.
template <class Object>
void delete_on(int device, Object* object) noexcept {
  std::optional<CurrentDevice> current;
  guarded(ACCEL_FAILED, [&] { current.emplace(device); });
  delete object;
}

/// The size of the shortest version of each struct that callers may have.
template <class Struct>
constexpr std::size_t least_size = sizeof(Struct);
template <>
constexpr std::size_t least_size<accel_options> = offsetof(accel_options, dense_memory);
template <>
constexpr std::size_t least_size<accel_counters> = offsetof(accel_counters, device_memory);
template <>
constexpr std::size_t least_size<accel_pivots> = offsetof(accel_pivots, shift);
template <>
constexpr std::size_t least_size<accel_tree> = offsetof(accel_tree, boundary);

template <class Struct>
void require_sized(const Struct* given) {
  require(given != nullptr && given->size >= least_size<Struct>,
          "a struct is null or lacks its size");
}

/// Reads a caller's struct. The members that its version lacks are zero.
template <class Struct>
Struct widened(const Struct* given) {
  require_sized(given);
  Struct result{};
  std::memcpy(&result, given, std::min(given->size, sizeof result));
  result.size = sizeof result;
  return result;
}

/// Fills a caller's struct, which may be a shorter or a longer version.
template <class Struct>
void fill(Struct* target, Struct result) {
  result.size = target->size;
  std::memcpy(target, &result, std::min(target->size, sizeof result));
}

}  // namespace

accel_status accel_init(const accel_options* options, accel_context** context) {
  return guarded(ACCEL_DECLINED, [&] {
    require(context != nullptr, "the place for the context is null");
    *context = nullptr;
    const accel_options whole = widened(options);
    require(whole.abi_version >= 1 && whole.abi_version <= ACCEL_ABI_VERSION,
            "this libaccel does not have that ABI version");
    *context = new accel_context(whole);
  });
}

void accel_finalize(accel_context* context) {
  if (context != nullptr && context->is_open()) {
    delete_on(context->device(), context);
  } else {
    delete context;
  }
}

accel_status accel_statistics(const accel_context* context, accel_counters* counters) {
  return guarded(ACCEL_FAILED, [&] {
    require(context != nullptr, "the context is null");
    require_sized(counters);
    fill(counters, context->counters());
  });
}

const char* accel_message() {
  return message.data();
}

accel_status accel_potrf(accel_context* context, const accel_matrix* a, accel_pivots* pivots) {
  return with_dense(context, [&](Dense& dense) {
    if (pivots != nullptr) require_sized(pivots);
    dense.potrf(a, pivots);
  });
}

accel_status accel_trsm_syrk(accel_context* context, const accel_matrix* l, const accel_matrix* t,
                             const accel_matrix* u, uint32_t mode) {
  return with_dense(context, [&](Dense& dense) { dense.trsm_syrk(l, t, u, mode); });
}

accel_status accel_gemm(accel_context* context, const accel_matrix* a, const accel_matrix* b,
                        const accel_matrix* c, uint32_t mode) {
  if (mode == ACCEL_COPY) return guarded(ACCEL_FAILED, [&] { accel::copy_matrix(a, c); });
  return with_dense(context, [&](Dense& dense) { dense.gemm(a, b, c, mode); });
}

accel_status accel_flag(accel_context* context, const accel_matrix* matrix, uint32_t mode) {
  return with_dense(context, [&](Dense& dense) { dense.flag(matrix, mode); });
}

accel_status accel_unflag(accel_context* context, const accel_matrix* matrix, uint32_t mode) {
  return with_dense(context, [&](Dense& dense) { dense.unflag(matrix, mode); });
}

accel_status accel_flush(accel_context* context, const accel_matrix* part, uint32_t mode) {
  return with_dense(context, [&](Dense& dense) { dense.flush(part, mode); });
}

accel_status accel_plan(accel_context* context, const accel_tree* tree, accel_resident** plan) {
  return guarded(ACCEL_DECLINED, [&] {
    require(context != nullptr && plan != nullptr, "a pointer is null");
    *plan = nullptr;
    const accel::ProfilerRange range("plan");
    const accel_tree whole = widened(tree);
    accel::validate(whole, context->threads());
    const CurrentDevice current(context->device());
    *plan = new accel_resident(*context, whole);
  });
}

accel_status accel_factor(accel_resident* plan, const double* values, accel_pivots* pivots) {
  return with_plan(plan, [&] { fill(pivots, plan->factor(values, widened(pivots).shift)); });
}

accel_status accel_solve(accel_resident* plan, int64_t columns, int64_t stride, const double* b,
                         double* x) {
  return with_plan(plan, [&] { plan->solve(columns, stride, b, x); });
}

accel_status accel_sweep(accel_resident* plan, accel_direction direction, int64_t columns,
                         int64_t stride, double* y) {
  return with_plan(plan, [&] {
    require(direction == ACCEL_FORWARD || direction == ACCEL_BACKWARD, "the direction is unknown");
    plan->sweep(direction == ACCEL_FORWARD ? accel::Direction::forward : accel::Direction::backward,
                columns, stride, y);
  });
}

accel_status accel_fetch(accel_resident* plan, int64_t offset, int64_t count, double* destination) {
  return with_plan(plan, [&] { plan->fetch(offset, count, destination); });
}

void accel_release(accel_resident* plan) {
  if (plan != nullptr) delete_on(plan->device(), plan);
}
