#include "parts/analysis.hpp"

#include <algorithm>

#include "analysis/analysis.hpp"
#include "comm/archive.hpp"
#include "comm/collectives.hpp"
#include "factor/elimination_order.hpp"
#include "gpu/accelerator.hpp"

namespace cholfact::mpi {

DividedAnalysis analyse_and_divide(const SymmetricMatrix& pattern, const InputLayout& layout,
                                   const Options& options, std::optional<SharingCosts> costs) {
  const auto ranks = static_cast<int>(layout.first_row.size() - 1);
  const Merging merging = ranks == 1 && !costs ? Merging::for_gpu_if_used : Merging::for_cpu;
  auto [tree, statistics] = analyse_pattern(pattern, options, merging);
  const Count tree_bytes = tree.bytes();
  if (!costs) {
    const double flops = total_flops(tree.fronts) / ranks;
    const bool resident =
        options.accel_mode != AccelMode::offload && Accelerator::expected(flops, options);
    costs = resident ? sharing_costs_with_gpus : SharingCosts();
  }
  std::vector<RankPart> parts = divide(std::move(tree), layout, options.block_size, *costs,
                                       dictated_order(options, pattern.n));
  statistics.predicted_bytes =
      std::max(statistics.predicted_bytes, tree_bytes + archived_size(parts));
  return {std::move(parts), std::move(statistics)};
}

RankAnalysis analyse_together(const Communicator& communicator, RowsView rows,
                              const Options& options, std::optional<SharingCosts> costs) {
  Input input = gather_pattern(communicator, rows, options.threads);
  RankAnalysis own{{}, {}, std::move(input.own), {}};
  std::vector<Bytes> archives;
  communicator.together([&] {
    if (communicator.rank() != 0) return;
    own.dictated = dictated_order(options, input.pattern.n);
    auto [parts, statistics] = analyse_and_divide(std::exchange(input.pattern, {}),
                                                  std::exchange(input.layout, {}), options, costs);
    own.statistics = std::move(statistics);
    for (RankPart& part : parts) archives.push_back(archive_of(std::exchange(part, {})));
  });
  communicator.broadcast(own.statistics.nnz_l, 0);
  communicator.broadcast(own.statistics.flops, 0);
  communicator.broadcast(own.statistics.ordering, 0);
  communicator.broadcast(own.statistics.block_size, 0);

  Bytes archive = scatter(communicator, std::move(archives));
  communicator.together([&] { own.part = from_archive<RankPart>(std::exchange(archive, {})); });
  // What the whole matrix's analysis freed can rival rank 0's part of the factor.
  if (communicator.rank() == 0) return_freed_memory();
  return own;
}

}  // namespace cholfact::mpi
