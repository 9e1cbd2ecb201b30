#pragma once

#include <functional>
#include <optional>

#include "cpu/cpu_factor.hpp"
#include "gpu/gpu_factor.hpp"

namespace cholfact {

/// What a process computes besides its tree, with the same accelerator: its shares of the fronts
/// that MPI ranks have in common.
struct FurtherWork {
  double flops = 0;
  /// The most pivots in one of those fronts, and the most bytes that one keeps on the GPU.
  Index width = 0;
  Count bytes = 0;
};

/// The factor of a tree within one process. The tree is a whole matrix's, or the subtrees that an
/// MPI rank has to itself.
///
/// If it fits the GPU, it is resident there. Otherwise it lies in host memory, and the GPU computes
/// what it can of it. If the GPU fails, the CPU starts again.
class TreeFactor {
 public:
  /// The tree must outlive this object. Call `open_gpu` or `give_up_gpu` next.
  TreeFactor(const AssemblyTree& tree, int threads, const Options& options,
             FurtherWork further = {});

  [[nodiscard]] Accelerator& accelerator() { return gpu_; }

  /// If a GPU is called for and has work, finds it, as Accelerator::find_device does.
  std::optional<Device> claim_gpu(int turn);

  /// If a GPU is called for, plans the work on this one. A memory limit of 0 is no limit.
  void open_gpu(int device, Count memory_limit);

  /// Leaves the work to the CPU for good. Any factor is lost.
  void give_up_gpu(std::string reason);

  /// Takes the CPU's memory and threads now, if they are needed. Otherwise `factor` does.
  void reserve();

  /// The host memory that `reserve` has yet to take.
  [[nodiscard]] Count unreserved_bytes() const {
    return resident_ || cpu_ ? 0 : cpu_plan_.arena_size * scalar_bytes;
  }

  /// It counts the further work too, and the caller finishes it.
  [[nodiscard]] Meter& meter() { return meter_; }

  /// It throws what the meter's listener does.
  Pivots factor(const Values& values);

  /// Lends the factor in host memory, as a copy if the GPU has it.
  void lend(const std::function<void(const HostFactor&)>& borrow);

  /// Fills in the diagonal of L, in the order of elimination.
  void copy_diagonal(Scalar* diagonal);

  /// The lower triangle is what a root leaves for the boundary.
  [[nodiscard]] UpdateMatrix update_of(Index root) const;

  /// For a tree without a boundary. x may be b. It throws if either is not finite.
  void solve(ConstVectors b, Vectors x);

  /// As Substitution::sweep.
  void sweep(Direction direction, View y);

  /// Tells the profile that the following sweeps make up one solve.
  void begin_solve(Index columns);

  [[nodiscard]] AccelStatistics accel_statistics() const;

  /// Empty unless the options ask for one and one kind of processor does all of the work.
  [[nodiscard]] std::vector<ProfileEntry> profile();

  /// The host memory that it takes, without the tree.
  [[nodiscard]] Count bytes() const;

 private:
  /// Returns false if the tree is to be tried in parts instead.
  bool open_resident(Allowance allowance);
  void open_streamed(Allowance allowance);
  void open_offloaded(Allowance allowance);

  template <class Work>
  void solve_on_host(const Work& work);

  [[nodiscard]] bool has_dense_work() const;
  /// Plans the host's part again, around what the dense routines and the streamed parts take.
  void share_with_gpu();

  const AssemblyTree& tree_;
  int threads_;
  AccelMode mode_;
  Index block_size_;
  FurtherWork further_;
  CpuPlan cpu_plan_;
  std::optional<Profile> profile_;
  Accelerator gpu_;
  Meter meter_;
  double setup_seconds_ = 0;
  std::optional<ResidentFactor> resident_;
  std::optional<StreamedParts> streamed_;
  std::optional<Multifrontal> cpu_;
};

}  // namespace cholfact
