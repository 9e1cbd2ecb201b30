#include "api/device_choice.hpp"

#include <algorithm>
#include <limits>

#include "api/device_policy.hpp"
#include "support/stopwatch.hpp"

namespace cholfact {
namespace {

/// In less room the dense routines move so much that the CPU is quicker.
constexpr Count least_room = Count{32} << 20;

/// More threads copy no faster than the link carries.
constexpr int most_copying_threads = 16;

/// Copies come in bursts of loops that are each about as short as waking a thread. So the threads
/// stay awake through the sweeps of all but the longest solves of a whole resident factor.
/// Otherwise other work wants their cores.
constexpr Patience resident_patience{20'000};
constexpr Patience shared_patience{2'000};

/// The dense memory that leaves this much for matrices, beside the pieces that pass through.
Count dense_memory_for(Count bytes) {
  return bytes + std::min(bytes, bytes / 4 + (Count{64} << 20));
}

/// A tree in parts could fill any limit. It leaves some for what CUDA itself takes.
Count most_of(Count limit) {
  return limit == 0 ? std::numeric_limits<Count>::max()
                    : limit - std::min(limit / 4, Count{1} << 30);
}

}  // namespace

DeviceChoice::DeviceChoice(const AssemblyTree& tree, int threads, const Options& options,
                           FurtherWork further)
    : tree_(tree),
      options_(options),
      further_(further),
      placement_{.tree = &tree,
                 .threads = threads,
                 .flops = total_flops(tree.fronts) + further.flops,
                 .block_size = options.block_size,
                 .is_profiled = options.profile} {
  placement_.reason = reason_against_gpu(placement_.flops, tree.fronts, options);
}

bool DeviceChoice::connect(Connection::Settings settings) {
  settings.graph_batch = options_.graph_batch;
  settings.cutoff = options_.accel_cutoff;
  leave_gpu({});
  try {
    placement_.gpu = std::make_shared<SharedGpu>(settings);
    return true;
  } catch (const Declined& declined) {
    require_gpu_is_optional(options_, declined.what());
    leave_gpu(declined.what());
    return false;
  }
}

bool DeviceChoice::has_dense_work() const {
  return cutoff_.is_passed_by(further_.width, further_.flops) ||
         std::ranges::any_of(tree_.fronts, [&](const Supernode& front) {
           return cutoff_.is_passed_by(front.width, front.flops());
         });
}

std::optional<Device> DeviceChoice::claim_gpu(int turn) {
  if (!placement_.reason.empty() || !connect({})) return std::nullopt;
  Device device{.number = turn % std::max(1, placement_.gpu->connection.counters().device_count)};
  if (!connect({.device = device.number})) return std::nullopt;
  const accel_counters found = placement_.gpu->connection.counters();
  std::copy_n(found.device_id, device.id.size(), device.id.begin());
  device.memory = found.device_memory;
  cutoff_ = {found.cutoff};

  const AccelMode mode = options_.accel_mode;
  // An empty matrix is trivially resident.
  const bool has_subtrees = tree_.n() > 0 || further_.flops == 0;
  if (mode != AccelMode::offload && has_subtrees) return device;
  if (mode != AccelMode::resident && has_dense_work()) return device;
  leave_gpu(mode == AccelMode::resident ? "no subtree lies on one rank"
                                        : "no front is large enough for the cutoff");
  return std::nullopt;
}

void DeviceChoice::open_gpu(int device, Count memory_limit) {
  const Connection::Settings settings{.device = device, .memory = memory_limit};
  placement_.setup_seconds = seconds_of([&] {
    try {
      options_.accel_mode == AccelMode::offload ? open_offloaded(settings)
                                                : open_resident(settings);
    } catch (const Declined& declined) {
      leave_gpu(declined.what());
    }
  });
  if (placement_.gpu && !resident_) plan_host_part();
}

void DeviceChoice::open_resident(Connection::Settings settings) {
  const bool is_only_way = options_.accel_mode == AccelMode::resident;
  Connection::Settings own = settings;
  if (!is_only_way && cutoff_.is_passed_by(further_.width, further_.flops)) {
    own.dense_memory = dense_memory_for(further_.bytes);
  }
  own.is_profiled = options_.profile;
  own.team =
      ThreadTeam(std::min(placement_.threads, most_copying_threads),
                 further_.flops == 0 && tree_.boundary == 0 ? resident_patience : shared_patience);
  if (!connect(own)) return;
  SharedGpu& gpu = *placement_.gpu;
  try {
    if (own.dense_memory > 0) gpu.dense.emplace(gpu.connection, 1, options_.u_cache);
  } catch (const Declined&) {  // NOLINT(bugprone-empty-catch): the CPU does the further work
  }
  try {
    resident_ = std::make_unique<GpuFactor>(tree_, gpu.connection);
  } catch (const Declined&) {
    if (is_only_way) throw;
    open_streamed(settings);
  }
}

void DeviceChoice::open_streamed(Connection::Settings settings) {
  settings.dense_memory = most_of(settings.memory);
  settings.team = ThreadTeam(std::min(placement_.threads, most_copying_threads), shared_patience);
  if (!connect(settings)) return;
  SharedGpu& gpu = *placement_.gpu;
  const Count room = gpu.dense.emplace(gpu.connection, placement_.threads, options_.u_cache).room();
  if (room < least_room && options_.accel != Accel::on) {
    return leave_gpu(
        "the problem does not fit the GPU, which has too little memory to take it in parts");
  }
  gpu.streamed.emplace(tree_, gpu.connection, room, least_streamed_flops(options_));
}

void DeviceChoice::open_offloaded(Connection::Settings settings) {
  Count bytes = further_.bytes;
  for (const Supernode& front : tree_.fronts) {
    bytes = std::max(bytes, Count{front.height()} * front.width * scalar_bytes);
  }
  // The threads' own subtrees get as much again.
  settings.dense_memory = std::min(2 * dense_memory_for(bytes), most_of(settings.memory));
  settings.callers = placement_.cpu_plan().workers;
  settings.team = ThreadTeam(std::min(placement_.threads, most_copying_threads), shared_patience);
  if (!connect(settings)) return;
  placement_.gpu->dense.emplace(placement_.gpu->connection, settings.callers, options_.u_cache);
}

void DeviceChoice::plan_host_part() {
  SharedGpu& gpu = *placement_.gpu;
  GpuShare share;
  if (gpu.streamed) share.streamed = gpu.streamed->layouts();
  if (share.streamed.empty() && !has_dense_work()) {
    return leave_gpu("no subtree fits the GPU, and no front is large enough for the cutoff");
  }
  share.offloads = [&](const Supernode& front) {
    return cutoff_.is_passed_by(front.width, front.flops());
  };
  gpu.host_plan.emplace(tree_, placement_.threads, share);
}

std::unique_ptr<FallbackFactor> DeviceChoice::make_factor() {
  // Planning is part of the analysis, and not of the first factorization.
  if (!resident_) static_cast<void>(placement_.host_plan());
  return std::make_unique<FallbackFactor>(placement_, std::move(resident_));
}

}  // namespace cholfact
