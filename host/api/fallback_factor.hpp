#pragma once

#include <functional>

#include "api/placement.hpp"
#include "cpu/cpu_factor.hpp"
#include "gpu/gpu_factor.hpp"
#include "gpu/gpu_memory.hpp"
#include "support/processes.hpp"

namespace cholfact {

/// The factor that a process has chosen for its tree, a GpuFactor or a CpuFactor, with all the ways
/// of falling back to the CPU:
///
/// - If the GPU fails in a factorization, that starts again without it, and so do all later ones.
/// - If it declines a solve, the factor is fetched and the CPU solves.
class FallbackFactor final : public TreeFactor {
 public:
  /// Without a resident factor, the factor lies in host memory.
  FallbackFactor(Placement placement, std::unique_ptr<GpuFactor> resident);
  ~FallbackFactor() override;

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] GpuFactor* resident() const { return resident_.get(); }
  [[nodiscard]] bool is_single() const { return placement_.storage() == Storage::floats; }

  /// Collective. Factors `whole`, which is this factor or one across ranks that contains it, until
  /// the result stands. It starts again without any process's GPU that fails, and with gradual
  /// underflow if A's diagonal proves too small for flushing. `reserve` is called before each
  /// start, and must call this factor's.
  Pivots factor_until_done(const Processes& processes, Factor& whole,
                           const std::function<void()>& reserve, StagedValues& values,
                           Meter& meter);

  /// Takes the memory of a factor on the host, unless it has that or is resident.
  void reserve();
  /// Frees the factor, and leaves any GPU for this reason.
  void release(std::string reason);
  /// The host memory that `reserve` has yet to take.
  [[nodiscard]] Count unreserved_bytes() const;

  /// The GPU's dense routines, or null.
  [[nodiscard]] DenseDevice* dense_device() const;
  /// Opens them beside a resident tree, for further work that cannot stay on the GPU, if the
  /// options allow that and there is room. No other factor may share the GPU yet.
  void open_dense_routines();
  /// Says that the GPU does all of the further work in the current factorization.
  void count_further_work() { flops_on_gpu_ += placement_.further.flops; }

  [[nodiscard]] bool takes_gpu_memory() const override { return resident_ != nullptr; }
  /// One attempt, whose result means nothing if the GPU fails.
  Pivots factor(const Values& values, Meter& meter) override;
  void begin_solve(Index columns) override;
  void substitute(ConstVectors b, Vectors x) override;
  void sweep(Direction direction, View y) override { sweep(direction, in_host_memory(y)); }
  /// If the factor is resident, these may lie in GPU memory.
  void sweep(Direction direction, Vectors y);
  void copy_diagonal(Scalar* diagonal) override { chosen().copy_diagonal(diagonal); }
  void visit_panels(Workers& workers, const VisitPanel& visit) override {
    chosen().visit_panels(workers, visit);
  }
  void move_columns(Transit transit, Range columns, Scalar* packed) override {
    chosen().move_columns(transit, columns, packed);
  }
  void adopt(const Values& values) override;
  [[nodiscard]] UpdateMatrix update_of(Index root) const override {
    return chosen().update_of(root);
  }
  [[nodiscard]] BasicUpdateMatrix<float> single_update_of(Index root) const override {
    return chosen().single_update_of(root);
  }

  // These are for a tree without a boundary.

  /// Calls work(panels), with a copy in doubles if the factor is resident or single.
  void with_host_panels(const std::function<void(const HostPanels&)>& work) const;
  void invert_on_host(const InverseParts& parts) const;
  /// Returns false unless the factor is resident and the GPU has room. The parts have no `panels`.
  [[nodiscard]] bool invert_on_gpu(const InverseParts& parts) const {
    return resident_ && resident_->invert(parts);
  }

  /// Of the process's work, with the zeros that pad supernodes.
  [[nodiscard]] double flops() const { return placement_.flops; }
  [[nodiscard]] AccelStatistics accel_statistics() const {
    return placement_.statistics(flops_on_gpu_);
  }
  /// Empty unless the options ask for one and one kind of processor does all of the work.
  [[nodiscard]] std::vector<ProfileEntry> profile() const;
  /// The host memory that it takes, without the tree, once it has solved for this many vectors.
  [[nodiscard]] Count bytes(Index vectors) const;

 private:
  struct Fetched;

  [[nodiscard]] TreeFactor& chosen() const;
  [[nodiscard]] bool has_gpu_failed() const;
  void leave_failed_gpu();
  /// One attempt at `whole`, with the dense routines to itself.
  Pivots factor_in_turn(Factor& whole, const Values& values, Meter& meter);

  /// Solves with the resident factor. Returns what the CPU must solve with if that is declined.
  template <class Solve>
  Substitution* solve_or_fetch(const Solve& solve);
  template <class Solve>
  void solve_on_host(const Solve& solve);

  Placement placement_;
  std::optional<Profile> profile_;
  std::unique_ptr<GpuFactor> resident_;
  std::unique_ptr<CpuFactor> on_host_;
  double flops_on_gpu_ = 0;

  /// A host copy of the resident factor, once a solve has needed one.
  std::unique_ptr<Fetched> fetched_;
  Mutex fetching_;
};

}  // namespace cholfact
