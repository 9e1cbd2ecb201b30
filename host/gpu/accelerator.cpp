// The Accelerator's connection to a GPU. Its computing calls are in accelerator_calls.cpp.

#include "gpu/accelerator.hpp"

#include <utility>

#include "gpu/arguments.hpp"
#include "gpu/weak_symbols.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Below this, the CPU has finished long before a GPU has started.
constexpr double least_flops = 5e9;

/// A wave with one tiled front in it takes the GPU up to 100 microseconds; a core does about this
/// much in that time.
constexpr double least_flops_per_wave = 4e6;

/// Whether a matrix of this size will use a GPU, and takes long enough to analyse for that to be
/// worth knowing early. A mesh with so many entries has the flops; a chain or a diagonal has not.
bool size_calls_for_gpu(Index n, Count entries, Accel accel) {
  if (accel == Accel::on) return entries >= 1 << 17;
  return accel == Accel::automatic && entries >= 1 << 21 && entries > 2 * Count{n};
}

[[noreturn]] void fail_without_gpu(const std::string& reason) {
  fail(ErrorKind::resource, "a GPU was required, but ", reason);
}

/// An accel_run_tasks whose pool is a pointer to a ThreadPool, which may be null.
void run_tasks(void* helpers, std::int32_t count, void (*task)(void*, std::int32_t),
               void* argument) {
  run_on_pool(*static_cast<ThreadPool**>(helpers), count, task, argument);
}

}  // namespace

void Accelerator::Release::operator()(accel_context* context) const {
  accel_finalize(context);
}

void Accelerator::Release::operator()(accel_resident* plan) const {
  accel_release(plan);
}

Accelerator::Helpers::Helpers(Accelerator* gpu, ThreadPool* pool)
    : gpu_(gpu), previous_(gpu != nullptr ? std::exchange(gpu->helpers_, pool) : nullptr) {}

Accelerator::Helpers::~Helpers() {
  if (gpu_ != nullptr) gpu_->helpers_ = previous_;
}

bool Accelerator::linked() {
  return accel_init != nullptr;
}

bool Accelerator::expected(double flops, const Options& options) {
  return linked() && Accelerator(flops, options).probe();
}

std::future<void> Accelerator::start_early(Index n, Count entries, const Options& options) {
  if (!linked() || !size_calls_for_gpu(n, entries, options.accel)) return {};
  // A plan opens the device and loads the kernels, and both outlast it. A failure here is dropped,
  // since it will happen again where it matters.
  return std::async([] {
    Accelerator gpu(least_flops, {});
    const Count no_entries = 0;
    accel_tree empty{};
    empty.size = sizeof empty;
    empty.entry_start = &no_entries;
    if (gpu.probe()) gpu.plan(empty).reset();
  });
}

Accelerator::Accelerator(double flops, const Options& options)
    : flops_(flops), required_(options.accel == Accel::on), u_cache_(options.u_cache) {
  settings_.size = sizeof settings_;
  settings_.abi_version = ACCEL_ABI_VERSION;
  settings_.graph_batch = options.graph_batch;
  settings_.cutoff = options.accel_cutoff < 0 ? 0 : std::max(options.accel_cutoff, 1);
  settings_.run_tasks = run_tasks;
  settings_.pool = &helpers_;
  settings_.check_vectors = 1;
  if (!linked()) {
    give_up("libaccel is not linked");
    if (required_) fail_without_gpu(reason_);
  } else if (options.accel == Accel::off) {
    give_up("it is turned off");
  } else if (!required_ && flops < least_flops) {
    give_up("the problem is too small to gain from it");
  }
}

void Accelerator::weigh_depth(Index levels) {
  if (required_ || flops_ >= least_flops_per_wave * levels) return;
  give_up("the elimination tree is too deep and thin to gain from it");
}

bool Accelerator::probe() {
  required_ = false;
  return connect({});
}

std::optional<Device> Accelerator::find_device(int turn) {
  if (!connect({})) return std::nullopt;
  Device device{.number = turn % std::max(1, counters().device_count)};
  if (!connect({.device = device.number})) return std::nullopt;
  const accel_counters found = counters();
  std::copy_n(found.device_id, device.id.size(), device.id.begin());
  device.memory = found.device_memory;
  return device;
}

bool Accelerator::connect(const Allowance& allowance) {
  if (!wanted()) return false;
  disconnect();
  settings_.device = allowance.device;
  settings_.memory_limit = allowance.memory;
  settings_.dense_memory = allowance.dense_memory;
  settings_.callers = allowance.callers;
  settings_.note_time = allowance.note_time;
  settings_.listener = allowance.listener;
  accel_context* context = nullptr;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a GPU is wanted only if libaccel is linked
  if (accel_init(&settings_, &context) != ACCEL_OK) {
    give_up(accel_message());
    if (required_) fail_without_gpu(reason_);
    return false;
  }
  context_.reset(context);
  // This takes their memory now, and not in the middle of a factorization.
  if (allowance.dense_memory > 0 && accel_flush(context, nullptr, 0) != ACCEL_OK) {
    refusal_ = accel_message();
  }
  const accel_counters granted = counters();
  room_ = granted.cache_bytes;
  cutoff_ = granted.cutoff;
  takes_turns_ = granted.callers < allowance.threads;
  return true;
}

void Accelerator::disconnect() {
  last_counters_ = counters();
  last_counters_.device_bytes = 0;
  context_.reset();
  room_ = 0;
  failed_ = false;
}

void Accelerator::give_up(std::string reason) {
  reason_ = std::move(reason);
  disconnect();
}

accel_counters Accelerator::counters() const {
  accel_counters result = last_counters_;
  result.size = sizeof result;
  if (context_) accel_statistics(context_.get(), &result);
  return result;
}

AccelStatistics Accelerator::statistics() const {
  const accel_counters counters = this->counters();
  return {.linked = linked(),
          .used = wanted(),
          .device = counters.device_name,
          .reason = reason_,
          .flop_share = wanted() && flops_ > 0 ? std::clamp(flops_done_ / flops_, 0.0, 1.0) : 0.0,
          .device_bytes = counters.device_bytes,
          .bytes_to_device = counters.bytes_to_device,
          .bytes_from_device = counters.bytes_from_device,
          .graph_launches = counters.graph_launches,
          .cache_hits = counters.cache_hits,
          .cache_misses = counters.cache_misses};
}

}  // namespace cholfact
