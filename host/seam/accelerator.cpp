#include "seam/accelerator.hpp"

#include "support/text.hpp"

// These are null in a program that is linked without libaccel.
#pragma weak accel_init
#pragma weak accel_finalize
#pragma weak accel_statistics
#pragma weak accel_message
#pragma weak accel_plan
#pragma weak accel_factor
#pragma weak accel_solve
#pragma weak accel_fetch
#pragma weak accel_release

namespace cholfact {
namespace {

/// Below this, the CPU has finished long before a GPU has started.
constexpr Count least_flops = 5'000'000'000;

/// A wave with one tiled front in it takes the GPU over 100 microseconds; a core does about this
/// much in that time.
constexpr Count least_flops_per_wave = 4'000'000;

bool linked() {
  return accel_init != nullptr;
}

}  // namespace

void Accelerator::Release::operator()(accel_context* context) const {
  accel_finalize(context);
}

void Accelerator::Release::operator()(accel_resident* resident) const {
  accel_release(resident);
}

Accelerator::Accelerator(const AssemblyTree& tree, Count flops, const Options& options)
    : tree_(tree) {
  reason_ = start(flops, options);
  if (options.accel == Accel::on && !context_) {
    fail(ErrorKind::resource, "a GPU was required, but ", reason_);
  }
  if (!active()) plan_.reset();
}

std::string Accelerator::start(Count flops, const Options& options) {
  if (!linked()) return "libaccel is not linked";
  if (options.accel == Accel::off) return "it is turned off";
  const bool must_pay = options.accel == Accel::automatic;
  if (must_pay && flops < least_flops) return "the problem is too small to gain from it";
  plan_.emplace(tree_);
  if (must_pay && flops < least_flops_per_wave * plan_->wave_count) {
    return "the elimination tree is too deep and thin to gain from it";
  }

  const accel_options settings{.size = sizeof(accel_options),
                               .abi_version = ACCEL_ABI_VERSION,
                               .device = 0,
                               .memory_limit = options.accel_memory,
                               .graph_batch = options.graph_batch};
  accel_context* context = nullptr;
  if (accel_init(&settings, &context) != ACCEL_OK) return accel_message();
  context_.reset(context);

  const accel_tree description = plan_->describe(tree_);
  accel_resident* resident = nullptr;
  if (accel_plan(context, &description, &resident) != ACCEL_OK) return accel_message();
  resident_.reset(resident);
  return {};
}

std::optional<Pivots> Accelerator::factor(std::span<const Scalar> values) {
  if (!active()) return std::nullopt;
  fetched_ = {};
  accel_pivots pivots{.size = sizeof(accel_pivots), .failed_column = none, .logdet = 0};
  if (accel_factor(resident_.get(), values.data(), &pivots) == ACCEL_OK) {
    return Pivots{pivots.failed_column, pivots.logdet};
  }
  reason_ = accel_message();
  resident_.reset();
  plan_.reset();
  return std::nullopt;
}

void Accelerator::solve(ConstView b, View x) {
  std::unique_lock lock(mutex_);
  if (!fetched_.allocated()) {
    const accel_status status = accel_solve(resident_.get(), b.columns, b.stride, b.data, x.data);
    if (status == ACCEL_OK) return;
    if (status != ACCEL_DECLINED) fail(ErrorKind::other, "the GPU solve failed: ", accel_message());
    fetch_factor();
  }
  lock.unlock();
  substitute({&tree_, &plan_->panels, fetched_.data()}, b, x);
}

void Accelerator::fetch_factor() {
  Buffer panels(plan_->panels.size, "a copy of the GPU's factor");
  if (accel_fetch(resident_.get(), 0, plan_->panels.size, panels.data()) != ACCEL_OK) {
    fail(ErrorKind::other, "the factor could not be fetched from the GPU: ", accel_message());
  }
  fetched_ = std::move(panels);
}

AccelStatistics Accelerator::statistics() const {
  const std::lock_guard lock(mutex_);
  accel_counters counters{};
  counters.size = sizeof counters;
  if (context_) accel_statistics(context_.get(), &counters);
  return {.linked = linked(),
          .used = active(),
          .device = counters.device_name,
          .reason = reason_,
          .flop_share = active() && counters.flops > 0 ? 1.0 : 0.0,
          .device_bytes = counters.device_bytes,
          .bytes_to_device = counters.bytes_to_device,
          .bytes_from_device = counters.bytes_from_device,
          .graph_launches = counters.graph_launches};
}

}  // namespace cholfact
