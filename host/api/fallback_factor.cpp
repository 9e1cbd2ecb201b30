#include "api/fallback_factor.hpp"

#include <algorithm>
#include <limits>

#include "gpu/gpu_memory.hpp"

namespace cholfact {
namespace {

/// In less room the dense routines move so much that the CPU is quicker.
constexpr Count least_room = Count{32} << 20;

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

TreeFactor::TreeFactor(const AssemblyTree& tree, int threads, const Options& options,
                       FurtherWork further)
    : tree_(tree),
      threads_(threads),
      mode_(options.accel_mode),
      block_size_(options.block_size),
      further_(further),
      cpu_plan_(tree, threads),
      gpu_(total_flops(tree.fronts) + further.flops, options),
      meter_(total_flops(tree.fronts) + further.flops, options.on_progress) {
  if (options.profile) profile_.emplace(tree);
  if (gpu_.wanted() && mode_ != AccelMode::offload) {
    gpu_.weigh_depth(level_count(depths_of(tree.fronts)));
  }
}

bool TreeFactor::has_dense_work() const {
  return gpu_.passes_cutoff(further_.width, further_.flops) ||
         std::any_of(tree_.fronts.begin(), tree_.fronts.end(), [&](const Supernode& front) {
           return gpu_.passes_cutoff(front.width, front.flops());
         });
}

std::optional<Device> TreeFactor::claim_gpu(int turn) {
  const std::optional<Device> device = gpu_.find_device(turn);
  // An empty matrix is trivially resident.
  const bool has_subtrees = tree_.n() > 0 || further_.flops == 0;
  if (!device || (mode_ != AccelMode::offload && has_subtrees)) return device;
  if (mode_ != AccelMode::resident && has_dense_work()) return device;
  give_up_gpu(mode_ == AccelMode::resident ? "no subtree lies on one rank"
                                           : "no front is large enough for the cutoff");
  return std::nullopt;
}

void TreeFactor::open_gpu(int device, Count memory_limit) {
  const Allowance allowance{.device = device, .memory = memory_limit, .threads = threads_};
  setup_seconds_ = seconds_of([&] {
    if (mode_ == AccelMode::offload) {
      open_offloaded(allowance);
    } else if (!open_resident(allowance)) {
      open_streamed(allowance);
    }
  });
  if (!gpu_.wanted() || resident_) return;
  if (gpu_.room() == 0) {
    give_up_gpu(gpu_.refusal());
  } else if (!has_dense_work() && (!streamed_ || streamed_->layouts().empty())) {
    give_up_gpu("no subtree fits the GPU, and no front is large enough for the cutoff");
  } else {
    share_with_gpu();
  }
}

void TreeFactor::share_with_gpu() {
  GpuShare share;
  if (streamed_) share.streamed = streamed_->layouts();
  share.offloads = [&](const Supernode& front) {
    return gpu_.passes_cutoff(front.width, front.flops());
  };
  cpu_plan_ = CpuPlan(tree_, threads_, share);
}

bool TreeFactor::open_resident(Allowance allowance) {
  const bool alone = mode_ == AccelMode::resident;
  if (!alone && gpu_.passes_cutoff(further_.width, further_.flops)) {
    allowance.dense_memory = dense_memory_for(further_.bytes);
  }
  if (profile_) {
    allowance.note_time = Profile::note;
    allowance.listener = &*profile_;
  }
  if (!gpu_.connect(allowance)) return true;
  resident_.emplace(tree_, gpu_, threads_);
  if (!resident_->planned()) resident_.reset();
  return resident_ || alone;
}

void TreeFactor::open_streamed(Allowance allowance) {
  allowance.dense_memory = most_of(allowance.memory);
  if (!gpu_.connect(allowance) || gpu_.room() == 0) return;
  if (gpu_.room() < least_room && !gpu_.required()) {
    return give_up_gpu(
        "the problem does not fit the GPU, which has too little memory to take it in parts");
  }
  streamed_.emplace(tree_, gpu_);
}

void TreeFactor::open_offloaded(Allowance allowance) {
  Count bytes = further_.bytes;
  for (const Supernode& front : tree_.fronts) {
    bytes = std::max(bytes, Count{front.height()} * front.width * scalar_bytes);
  }
  // The threads' own subtrees get as much again.
  allowance.dense_memory = std::min(2 * dense_memory_for(bytes), most_of(allowance.memory));
  allowance.callers = cpu_plan_.workers;
  allowance.threads = cpu_plan_.workers;
  gpu_.connect(allowance);
}

void TreeFactor::give_up_gpu(std::string reason) {
  cpu_.reset();
  resident_.reset();
  if (gpu_.room() > 0) cpu_plan_ = CpuPlan(tree_, threads_);
  streamed_.reset();
  gpu_.give_up(std::move(reason));
}

void TreeFactor::reserve() {
  if (resident_ || cpu_) return;
  cpu_.emplace(tree_, cpu_plan_,
               Offloading{.gpu = gpu_.room() > 0 ? &gpu_ : nullptr,
                          .block_size = block_size_,
                          .streamed = streamed_ ? &*streamed_ : nullptr},
               profile_ && !gpu_.wanted() ? &*profile_ : nullptr);
}

Pivots TreeFactor::factor(const Values& values) {
  const auto attempt = [&] {
    reserve();
    if (profile_) profile_->begin_factorization();
    meter_.start();
    meter_.throw_if_stopped();
    const Pivots pivots =
        resident_ ? resident_->factor(values) : cpu_->factor(HostValues(values).get(), &meter_);
    if (resident_) meter_.add(resident_->flops());
    meter_.throw_if_stopped();
    return pivots;
  };
  gpu_.begin_factorization();
  const Pivots pivots = attempt();
  if (!gpu_.failed()) return pivots;
  give_up_gpu(gpu_.failure());
  return attempt();
}

void TreeFactor::lend(const std::function<void(const HostFactor&)>& borrow) {
  resident_ ? resident_->lend(borrow) : borrow(cpu_->host_factor());
}

void TreeFactor::copy_diagonal(Scalar* diagonal) {
  resident_ ? resident_->copy_diagonal(diagonal) : cpu_->copy_diagonal(diagonal);
}

UpdateMatrix TreeFactor::update_of(Index root) const {
  return resident_ ? resident_->update_of(root) : cpu_->update_of(root);
}

template <class Work>
void TreeFactor::solve_on_host(const Work& work) {
  const double seconds = seconds_of(work);
  if (profile_) profile_->charge(ACCEL_SWEEPING, none, seconds);
}

void TreeFactor::begin_solve(Index columns) {
  if (profile_) profile_->begin_solve(columns);
}

void TreeFactor::solve(ConstVectors b, Vectors x) {
  begin_solve(b.columns);
  if (resident_) return resident_->solve(b, x);
  const HostVectors host(b, x);
  solve_on_host([&] { cpu_->substitution().solve(host.b, host.x); });
  host.deliver();
}

void TreeFactor::sweep(Direction direction, View y) {
  if (resident_) return resident_->sweep(direction, y);
  solve_on_host([&] { cpu_->substitution().sweep(direction, y); });
}

AccelStatistics TreeFactor::accel_statistics() const {
  AccelStatistics result = gpu_.statistics();
  result.setup_seconds = setup_seconds_;
  return result;
}

std::vector<ProfileEntry> TreeFactor::profile() {
  if (!profile_ || tree_.n() == 0) return {};
  if (cpu_ && !gpu_.wanted()) return profile_->entries(cpu_->rates());
  if (!resident_) return {};
  const accel_counters device = gpu_.counters();
  return profile_->entries({device.flop_rate, device.byte_rate});
}

Count TreeFactor::bytes() const {
  if (resident_) return resident_->bytes();
  return cpu_plan_.bytes() + (streamed_ ? streamed_->bytes() : 0);
}

}  // namespace cholfact
