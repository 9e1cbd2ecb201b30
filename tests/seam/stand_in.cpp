#include "seam/stand_in.hpp"

#include <algorithm>
#include <string>

#include "failure.hpp"
#include "plan/validate.hpp"
#include "seam/plain_tree.hpp"

struct accel_context {
  std::int64_t memory_limit;
  accel_counters counters;
};

struct accel_resident {
  accel_counters* counters = nullptr;
  std::int64_t bytes = 0;
  stand_in::PlainTree tree;
  bool has_factor = false;
};

namespace stand_in {

Controls& controls() {
  static Controls instance;
  return instance;
}

}  // namespace stand_in

namespace {

using accel::Failure;
using accel::require;
using stand_in::controls;

constexpr std::int64_t scalar_bytes = sizeof(double);
thread_local std::string message;

template <class Body>
accel_status counted(const Body& body) {
  try {
    if (controls().calls++ == controls().failing_call)
      throw Failure(controls().failure, "injected");
    body();
    return ACCEL_OK;
  } catch (const Failure& failure) {
    message = failure.what();
    return failure.status();
  }
}

}  // namespace

accel_status accel_init(const accel_options* options, accel_context** context) {
  return counted([&] {
    require(options->size == sizeof *options && options->abi_version == ACCEL_ABI_VERSION,
            "the options' size or version");
    if (options->device >= controls().device_count)
      throw Failure(ACCEL_DECLINED, "no GPU was found");
    const auto id = static_cast<std::uint8_t>(controls().first_device + options->device);
    *context = new accel_context{options->memory_limit,
                                 {sizeof(accel_counters),
                                  "stand-in",
                                  0,
                                  0,
                                  0,
                                  0,
                                  0,
                                  controls().capacity,
                                  {id},
                                  controls().device_count}};
    ++controls().open_handles;
  });
}

void accel_finalize(accel_context* context) {
  controls().open_handles -= context != nullptr ? 1 : 0;
  delete context;
}

accel_status accel_statistics(const accel_context* context, accel_counters* counters) {
  *counters = context->counters;
  return ACCEL_OK;
}

const char* accel_message() {
  return message.c_str();
}

accel_status accel_plan(accel_context* context, const accel_tree* tree, accel_resident** plan) {
  return counted([&] {
    accel::validate(*tree);
    controls().opened_device = context->counters.device_id[0];
    controls().memory_limit = context->memory_limit;
    const std::int64_t bytes = tree->arena_size * scalar_bytes;
    if (bytes > controls().capacity ||
        (context->memory_limit > 0 && bytes > context->memory_limit)) {
      throw Failure(ACCEL_DECLINED, "the problem does not fit the GPU");
    }
    *plan = new accel_resident{&context->counters, bytes, stand_in::PlainTree(*tree)};
    context->counters.device_bytes += bytes;
    ++controls().open_handles;
  });
}

accel_status accel_factor(accel_resident* plan, const double* values, accel_pivots* pivots) {
  return counted([&] {
    require(pivots->size == sizeof *pivots, "the pivots' size");
    *pivots = plan->tree.factor(values);
    plan->has_factor = pivots->failed_column < 0;
    plan->counters->bytes_to_device += plan->tree.value_count() * scalar_bytes;
    plan->counters->flops += static_cast<double>(plan->tree.n());
  });
}

accel_status accel_solve(accel_resident* plan, int64_t columns, int64_t stride, const double* b,
                         double* x) {
  return counted([&] {
    require(plan->has_factor, "the plan has no factor");
    require(plan->tree.boundary() == 0, "the tree has a boundary");
    for (int64_t j = 0; j < columns; ++j) {
      if (x != b) std::copy_n(b + j * stride, plan->tree.n(), x + j * stride);
      plan->tree.forward(x + j * stride);
      plan->tree.backward(x + j * stride);
    }
    plan->counters->bytes_to_device += columns * plan->tree.n() * scalar_bytes;
    plan->counters->bytes_from_device += columns * plan->tree.n() * scalar_bytes;
  });
}

accel_status accel_sweep(accel_resident* plan, accel_direction direction, int64_t columns,
                         int64_t stride, double* y) {
  return counted([&] {
    require(plan->has_factor, "the plan has no factor");
    require(stride >= plan->tree.n() + plan->tree.boundary(), "the stride");
    for (int64_t j = 0; j < columns; ++j) {
      direction == ACCEL_FORWARD ? plan->tree.forward(y + j * stride)
                                 : plan->tree.backward(y + j * stride);
    }
    plan->counters->bytes_to_device += columns * plan->tree.n() * scalar_bytes;
    plan->counters->bytes_from_device += columns * plan->tree.n() * scalar_bytes;
  });
}

accel_status accel_fetch(accel_resident* plan, int64_t offset, int64_t count, double* destination) {
  return counted([&] {
    require(offset >= 0 && offset + count <= std::ssize(plan->tree.arena()), "the range");
    std::copy_n(plan->tree.arena().begin() + offset, count, destination);
    plan->counters->bytes_from_device += count * scalar_bytes;
  });
}

void accel_release(accel_resident* plan) {
  if (plan == nullptr) return;
  plan->counters->device_bytes -= plan->bytes;
  --controls().open_handles;
  delete plan;
}
