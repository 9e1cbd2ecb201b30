#include "symbolic/analysis.hpp"

#include "ordering/choice.hpp"
#include "seam/accelerator.hpp"

namespace cholfact {
namespace {

/// Ordering needs up to this much for each arc of the graph: the graph, the library's copy of it,
/// and the library's workspace.
constexpr Count ordering_bytes_per_arc = 24;
constexpr Count ordering_bytes_per_row = 128;

SupernodePartition partition_for(const Elimination& elimination, const Options& options,
                                 Merging merging) {
  if (merging == Merging::for_gpu_if_used && Accelerator::linked() &&
      options.accel_mode != AccelMode::offload) {
    if (Accelerator gpu(static_cast<double>(elimination.flops), options); gpu.wanted()) {
      SupernodePartition partition = find_supernodes(elimination, gpu_costs);
      gpu.weigh_depth(level_count(depths_of(partition.supernodes)));
      if (gpu.probe()) return partition;
    }
  }
  return find_supernodes(elimination, cpu_costs);
}

}  // namespace

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options, Merging merging) {
  const auto [method, elimination] = choose_ordering(Graph(a), options);
  Statistics statistics;
  statistics.nnz_l = elimination.nnz_l;
  statistics.flops = elimination.flops;
  statistics.ordering = method;
  statistics.block_size = options.block_size;
  statistics.predicted_bytes =
      ordering_bytes_per_arc * 2 * std::ssize(a.rows) + ordering_bytes_per_row * a.n;
  return {build_assembly_tree(a, partition_for(elimination, options, merging)), statistics};
}

}  // namespace cholfact
