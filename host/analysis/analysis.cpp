#include "analysis/analysis.hpp"

#include <limits>

#include "analysis/ordering/choice.hpp"
#include "analysis/symbolic/amalgamation.hpp"
#include "gpu/accelerator.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

SupernodePartition partition_for(const Elimination& elimination, const Options& options,
                                 Merging merging, Workers& workers) {
  if (merging == Merging::for_gpu_if_used && Accelerator::linked() &&
      options.accel_mode != AccelMode::offload) {
    if (Accelerator gpu(static_cast<double>(elimination.flops), options); gpu.wanted()) {
      SupernodePartition partition = find_supernodes(elimination, gpu_costs, workers);
      gpu.weigh_depth(level_count(depths_of(partition.supernodes)));
      if (gpu.probe()) return partition;
    }
  }
  return find_supernodes(elimination, cpu_costs, workers);
}

}  // namespace

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options, Merging merging) {
  [[maybe_unused]] const std::future<void> gpu_starting =
      merging == Merging::for_gpu_if_used
          ? Accelerator::start_early(a.n, std::ssize(a.rows), options)
          : std::future<void>();
  Workers workers(options.threads);
  const auto [method, elimination, peak_bytes] = choose_ordering(pattern_of(a), options, workers);
  if (elimination.flops == std::numeric_limits<Count>::max()) {
    fail(ErrorKind::resource, "the factor passes the limit of 2^63 flops: it has ",
         elimination.nnz_l, " entries, for which ", elimination.nnz_l >> 17,
         " MiB are needed; try another ordering");
  }
  Statistics statistics;
  statistics.nnz_l = elimination.nnz_l;
  statistics.flops = elimination.flops;
  statistics.ordering = method;
  statistics.block_size = options.block_size;
  statistics.predicted_bytes = peak_bytes;
  return {build_assembly_tree(pattern_of(a), partition_for(elimination, options, merging, workers),
                              workers),
          statistics};
}

}  // namespace cholfact
