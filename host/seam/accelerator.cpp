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
#pragma weak accel_sweep
#pragma weak accel_fetch
#pragma weak accel_release

namespace cholfact {
namespace {

/// Below this, the CPU has finished long before a GPU has started.
constexpr Count least_flops = 5'000'000'000;

/// A wave with one tiled front in it takes the GPU over 100 microseconds; a core does about this
/// much in that time.
constexpr Count least_flops_per_wave = 4'000'000;

[[noreturn]] void fail_without_gpu(const std::string& reason) {
  fail(ErrorKind::resource, "a GPU was required, but ", reason);
}

}  // namespace

void Accelerator::Release::operator()(accel_context* context) const {
  accel_finalize(context);
}

void Accelerator::Release::operator()(accel_resident* resident) const {
  accel_release(resident);
}

bool Accelerator::linked() {
  return accel_init != nullptr;
}

Accelerator::Accelerator(const AssemblyTree& tree, Count flops, const Options& options)
    : tree_(tree), required_(options.accel == Accel::on), graph_batch_(options.graph_batch) {
  if (!linked()) {
    give_up("libaccel is not linked");
    if (required_) fail_without_gpu(reason_);
  } else if (options.accel == Accel::off) {
    give_up("it is turned off");
  } else if (!required_ && flops < least_flops) {
    give_up("the problem is too small to gain from it");
  } else {
    plan_.emplace(tree_);
    if (!required_ && flops < least_flops_per_wave * plan_->wave_count) {
      give_up("the elimination tree is too deep and thin to gain from it");
    }
  }
}

std::optional<Device> Accelerator::find_device(int turn) {
  if (!connect(0, 0)) return std::nullopt;
  Device device{.number = turn % std::max(1, counters().device_count)};
  if (!connect(device.number, 0)) return std::nullopt;
  const accel_counters found = counters();
  std::copy_n(found.device_id, device.id.size(), device.id.begin());
  device.memory = found.device_memory;
  return device;
}

void Accelerator::open(int device, Count memory_limit) {
  if (!connect(device, memory_limit)) return;
  const accel_tree description = plan_->describe(tree_);
  accel_resident* resident = nullptr;
  if (accel_plan(context_.get(), &description, &resident) != ACCEL_OK) {
    return give_up(accel_message());
  }
  resident_.reset(resident);
  root_updates_ = Buffer(plan_->roots_size, "the update matrices that the GPU returns");
}

bool Accelerator::connect(int device, Count memory_limit) {
  if (!plan_) return false;
  const accel_options settings{.size = sizeof(accel_options),
                               .abi_version = ACCEL_ABI_VERSION,
                               .device = device,
                               .memory_limit = memory_limit,
                               .graph_batch = graph_batch_};
  accel_context* context = nullptr;
  if (accel_init(&settings, &context) != ACCEL_OK) {
    give_up(accel_message());
    if (required_) fail_without_gpu(reason_);
    return false;
  }
  context_.reset(context);
  return true;
}

void Accelerator::give_up(std::string reason) {
  reason_ = std::move(reason);
  resident_.reset();
  plan_.reset();
  root_updates_ = {};
}

std::optional<Pivots> Accelerator::factor(std::span<const Scalar> values) {
  if (!active()) return std::nullopt;
  fetched_ = {};
  accel_pivots pivots{.size = sizeof(accel_pivots), .failed_column = none, .logdet = 0};
  accel_status status = accel_factor(resident_.get(), values.data(), &pivots);
  if (status == ACCEL_OK && plan_->roots_size > 0) {
    status =
        accel_fetch(resident_.get(), plan_->roots_offset, plan_->roots_size, root_updates_.data());
  }
  if (status == ACCEL_OK) return Pivots{pivots.failed_column, pivots.logdet};
  give_up(accel_message());
  return std::nullopt;
}

ConstView Accelerator::update_of(Index root) const {
  const accel_front& front = plan_->fronts[root];
  return {root_updates_.data() + (front.update_offset - plan_->roots_offset), front.below,
          front.below, front.update_stride};
}

template <class Call>
std::optional<HostFactor> Accelerator::solve_or_fetch(const Call& call) {
  const std::lock_guard lock(mutex_);
  if (!fetched_.allocated()) {
    const accel_status status = call();
    if (status == ACCEL_OK) return std::nullopt;
    if (status != ACCEL_DECLINED) fail(ErrorKind::other, "the GPU solve failed: ", accel_message());
    Buffer panels(plan_->panels.size, "a copy of the GPU's factor");
    if (accel_fetch(resident_.get(), 0, plan_->panels.size, panels.data()) != ACCEL_OK) {
      fail(ErrorKind::other, "the factor could not be fetched from the GPU: ", accel_message());
    }
    fetched_ = std::move(panels);
  }
  return HostFactor{&tree_, &plan_->panels, fetched_.data()};
}

void Accelerator::solve(ConstView b, View x) {
  const auto fetched = solve_or_fetch(
      [&] { return accel_solve(resident_.get(), b.columns, b.stride, b.data, x.data); });
  if (fetched) substitute(*fetched, b, x);
}

void Accelerator::sweep(Direction direction, View y) {
  const auto fetched = solve_or_fetch([&] {
    return accel_sweep(resident_.get(),
                       direction == Direction::forward ? ACCEL_FORWARD : ACCEL_BACKWARD, y.columns,
                       y.stride, y.data);
  });
  if (fetched) cholfact::sweep(*fetched, direction, y);
}

accel_counters Accelerator::counters() const {
  accel_counters result{};
  result.size = sizeof result;
  if (context_) accel_statistics(context_.get(), &result);
  return result;
}

AccelStatistics Accelerator::statistics() const {
  const std::lock_guard lock(mutex_);
  const accel_counters counters = this->counters();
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
