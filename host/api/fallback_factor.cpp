#include "api/fallback_factor.hpp"

#include "cpu/inversion.hpp"
#include "support/text.hpp"

namespace cholfact {

struct FallbackFactor::Fetched {
  explicit Fetched(GpuFactor& resident)
      : copy(resident.fetch()),
        plan(resident.tree(), 1),
        crowds(resident.tree()),
        signs(resident.tree().n()),
        substitution(copy.panels(), plan, crowds) {
    copy.panels().copy_signs(signs.data());
    substitution.take_signs(signs);
  }

  PanelCopy copy;
  SolvePlan plan;
  Crowds crowds;
  std::vector<Scalar> signs;
  Substitution substitution;
};

FallbackFactor::FallbackFactor(Placement placement, std::unique_ptr<GpuFactor> resident)
    : TreeFactor(*placement.tree, placement.threads),
      placement_(std::move(placement)),
      resident_(std::move(resident)) {
  if (placement_.options.profile) profile_.emplace(tree());
  if (profile_ && resident_) resident_->report_to(*profile_);
}

FallbackFactor::~FallbackFactor() = default;

TreeFactor& FallbackFactor::chosen() const {
  return resident_ ? static_cast<TreeFactor&>(*resident_) : *on_host_;
}

DenseDevice* FallbackFactor::dense_device() const {
  return placement_.gpu && placement_.gpu->dense ? &*placement_.gpu->dense : nullptr;
}

void FallbackFactor::open_dense_routines() {
  if (!resident_ || !placement_.may_offload_further_work()) return;
  try {
    placement_.gpu->dense.emplace(placement_.gpu->connection, 1, placement_.options.u_cache);
  } catch (const Declined&) {  // NOLINT(bugprone-empty-catch): the CPU does the further work
  }
}

bool FallbackFactor::has_gpu_failed() const {
  return placement_.gpu && placement_.gpu->connection.has_failed();
}

void FallbackFactor::leave_failed_gpu() {
  if (has_gpu_failed()) release(placement_.gpu->connection.failure());
}

void FallbackFactor::release(std::string reason) {
  fetched_.reset();
  on_host_.reset();
  resident_.reset();
  placement_.leave_gpu(std::move(reason));
}

void FallbackFactor::reserve() {
  if (resident_ || on_host_) return;
  SharedGpu* const gpu = placement_.gpu.get();
  const Offloading offloading{
      .dense = dense_device(),
      .block_size = placement_.options.block_size,
      .subtrees = gpu != nullptr && gpu->streamed ? &*gpu->streamed : nullptr};
  on_host_ = std::make_unique<CpuFactor>(tree(), placement_.host_plan(), offloading,
                                         profile_ && gpu == nullptr ? &*profile_ : nullptr,
                                         best_kernels(), placement_.storage());
}

Count FallbackFactor::unreserved_bytes() const {
  return resident_ || on_host_
             ? 0
             : placement_.host_plan().arena_doubles(placement_.storage()) * scalar_bytes;
}

Pivots FallbackFactor::factor_until_done(const Processes& processes, Factor& whole,
                                         const std::function<void()>& reserve, StagedValues& values,
                                         Meter& meter) {
  Underflow underflow = Underflow::flushed;
  while (true) {
    processes.together([&] {
      leave_failed_gpu();
      if (placement_.gpu && placement_.gpu->dense_user == std::this_thread::get_id()) {
        fail(ErrorKind::other,
             "this factorization was started within another that shares its analysis, and would "
             "wait for ever for its turn on the GPU");
      }
      if (!whole.takes_gpu_memory()) values.on_host();
    });
    reserve();
    const UnderflowScope scope(underflow);
    const Pivots pivots =
        factor_in_turn(whole, whole.takes_gpu_memory() ? values.given() : values.on_host(), meter);
    if (processes.any(has_gpu_failed())) continue;
    if (underflow == Underflow::gradual || pivots.allows_flushing()) return pivots;
    underflow = Underflow::gradual;
  }
}

Pivots FallbackFactor::factor_in_turn(Factor& whole, const Values& values, Meter& meter) {
  flops_on_gpu_ = resident_ ? resident_->flops() : 0;
  if (dense_device() == nullptr) return whole.factor(values, meter);
  SharedGpu& gpu = *placement_.gpu;
  const std::lock_guard turn(gpu.dense_turn);
  gpu.dense_user = std::this_thread::get_id();
  Pivots pivots;
  const std::exception_ptr failure = attempt([&] { pivots = whole.factor(values, meter); });
  gpu.dense_user = std::thread::id();
  flops_on_gpu_ += gpu.connection.take_flops();
  if (failure) std::rethrow_exception(failure);
  return pivots;
}

Pivots FallbackFactor::factor(const Values& values, Meter& meter) {
  fetched_.reset();
  if (profile_) profile_->begin_factorization();
  return chosen().factor(values, meter);
}

void FallbackFactor::adopt(const Values& values) {
  fetched_.reset();
  chosen().adopt(values);
}

void FallbackFactor::begin_solve(Index columns) {
  if (profile_) profile_->begin_solve(columns);
}

template <class Solve>
Substitution* FallbackFactor::solve_or_fetch(const Solve& solve) {
  const std::lock_guard lock(fetching_);
  if (!fetched_) {
    try {
      solve();
      return nullptr;
    } catch (const Declined&) {
      fetched_ = std::make_unique<Fetched>(*resident_);
    }
  }
  return &fetched_->substitution;
}

template <class Solve>
void FallbackFactor::solve_on_host(const Solve& solve) {
  const double seconds = seconds_of(solve);
  if (profile_) profile_->charge(ACCEL_SWEEPING, none, seconds);
}

void FallbackFactor::substitute(ConstVectors b, Vectors x) {
  if (!resident_) return solve_on_host([&] { on_host_->substitute(b, x); });
  Substitution* const instead = solve_or_fetch([&] { resident_->substitute(b, x); });
  if (instead == nullptr) return;
  const HostVectors host(b, x);
  instead->solve(host.b, host.x);
  host.deliver();
}

void FallbackFactor::sweep(Direction direction, Vectors y) {
  if (!resident_) return solve_on_host([&] { on_host_->sweep(direction, view_of(y)); });
  Substitution* const instead = solve_or_fetch([&] { resident_->sweep(direction, view_of(y)); });
  if (instead == nullptr) return;
  const HostVectors host(y, y);
  instead->sweep(direction, host.x);
  host.deliver();
}

void FallbackFactor::with_host_panels(const std::function<void(const HostPanels&)>& work) const {
  if (!resident_ && !is_single()) return work(on_host_->panels());
  PanelCopy copy(tree(), resident_ ? "a copy of the GPU's factor"
                                   : "a copy of the factor in double precision");
  chosen().move_panels(Transit::out, &copy);
  work(copy.panels());
}

void FallbackFactor::invert_on_host(const InverseParts& parts) const {
  with_host_panels([&](const HostPanels& panels) { invert(panels, parts, threads()); });
}

std::vector<ProfileEntry> FallbackFactor::profile() const {
  if (!profile_ || tree().n() == 0) return {};
  if (on_host_ && !placement_.gpu) return profile_->entries(on_host_->rates());
  if (!resident_) return {};
  const accel_counters device = placement_.gpu->connection.counters();
  return profile_->entries({device.flop_rate, device.byte_rate});
}

Count FallbackFactor::bytes(Index vectors) const {
  // A signed or single factor has a copy of its values, and a few numbers for each row and for each
  // vector.
  const bool keeps_copy = (placement_.options.matrix_type != MatrixType::spd || is_single()) &&
                          !(resident_ && resident_->has_rows());
  // In one process, its entries are also listed by rows.
  const Count per_value = placement_.further.is_of_part ? 2 : 4;
  const Count per_row = 9 + 3 * std::min(vectors, Residuals::most_columns);
  const Count copy =
      keeps_copy ? (per_value * tree().value_count() + per_row * tree().n()) * scalar_bytes : 0;
  if (resident_) return copy + resident_->bytes();
  const bool streams = placement_.gpu && placement_.gpu->streamed;
  return copy + placement_.host_plan().bytes(vectors, placement_.storage()) +
         (streams ? placement_.gpu->streamed->bytes() : 0);
}

}  // namespace cholfact
