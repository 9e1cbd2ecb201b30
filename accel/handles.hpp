#pragma once

#include <mutex>
#include <optional>

#include "interface/forks.hpp"
#include "interface/outcome.hpp"
#include "queue/buffers.hpp"

// What the files that define the routines of accel.h have in common.

struct accel_context : accel::Context {
  using Context::Context;

  accel::Buffers buffers{*this};
};

namespace accel {

/// Runs a routine that has the context's plans, buffers and queues to itself.
template <class Body>
accel_status in_turn(Context* context, accel_status on_fault, const Body& body) noexcept {
  return guarded(on_fault, [&] {
    require(context != nullptr, "a handle is null");
    claim_device();
    const std::lock_guard lock(context->plan_mutex());
    const CurrentDevice current(context->device());
    body();
  });
}

/// That of a plan, a batch or a queue, which may be null.
template <class Object>
Context* context_of(const Object* object) {
  return object == nullptr ? nullptr : &object->context();
}

/// If the device cannot even be selected, the host's part of the object is still freed.
template <class Object>
void delete_on(int device, Object* object) noexcept {
  std::optional<CurrentDevice> current;
  guarded(ACCEL_FAILED, [&] { current.emplace(device); });
  delete object;
}

/// For a plan, a batch or a queue.
template <class Object>
void release(Object* object) noexcept {
  if (object == nullptr || is_forked()) return;
  const std::lock_guard lock(object->context().plan_mutex());
  delete_on(object->context().device(), object);
}

}  // namespace accel
