#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cpu/cpu_plan.hpp"
#include "gpu/dense_routines.hpp"
#include "gpu/streamed_parts.hpp"

namespace cholfact {

/// A GPU that is in use, with what the factors of one analysis share there.
struct SharedGpu {
  explicit SharedGpu(const Connection::Settings& settings) : connection(settings) {}

  Connection connection;
  /// For fronts that the host assembles. They serve one factorization at a time, which holds this.
  std::optional<DenseRoutines> dense;
  std::mutex dense_turn;
  std::optional<StreamedParts> streamed;
  /// Unless the tree is resident: the host's part, planned around what the GPU takes.
  std::optional<CpuPlan> host_plan;
};

/// Where a tree is to be factored, and the plans for that. Copies share the plans and the GPU.
struct Placement {
  /// The plan for the CPU alone, which is made when it is first needed.
  [[nodiscard]] const CpuPlan& cpu_plan() const { return lazy_cpu_plan->get(*tree, threads); }

  /// The plan of a factor in host memory, with the GPU's help or without.
  [[nodiscard]] const CpuPlan& host_plan() const { return gpu ? *gpu->host_plan : cpu_plan(); }

  /// Leaves the work to the CPU for good. The GPU is closed once no copy uses it.
  void leave_gpu(std::string why);

  /// `flops_on_gpu` is the GPU's part of the latest factorization.
  [[nodiscard]] AccelStatistics statistics(double flops_on_gpu) const;

  const AssemblyTree* tree = nullptr;
  int threads = 1;
  /// The tree's, and those of any further work of the process.
  double flops = 0;
  Index block_size = 0;
  bool is_profiled = false;
  std::shared_ptr<const Lazy<CpuPlan>> lazy_cpu_plan = std::make_shared<const Lazy<CpuPlan>>();

  std::shared_ptr<SharedGpu> gpu{};
  /// Why there is no GPU, and the counters of the last that was looked at.
  std::string reason{};
  accel_counters last_counters{};
  double setup_seconds = 0;
};

}  // namespace cholfact
