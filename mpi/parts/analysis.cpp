#include "parts/analysis.hpp"

#include <algorithm>
#include <atomic>

#include "api/device_policy.hpp"
#include "comm/archive.hpp"
#include "comm/collectives.hpp"

namespace cholfact::mpi {

DividedAnalysis analyse_and_divide(const SymmetricMatrix& pattern, const InputLayout& layout,
                                   const Options& options, AnalysisRun& run,
                                   std::optional<SharingCosts> costs) {
  const auto ranks = static_cast<int>(layout.first_row.size() - 1);
  Options planned = options;
  if (costs) planned.accel = Accel::off;
  auto [tree, statistics, records, suits_gpu] = analyse_for_device(pattern, planned, run, ranks);
  records = {};
  run.begin(AnalysisStep::plan);
  const Count tree_bytes = tree.bytes();
  if (statistics.predicted_bytes > Count{32} << 20) return_freed_memory();
  if (!costs) costs = suits_gpu ? sharing_costs_with_gpus : SharingCosts();
  Permutation dictated = tree.dictated;
  std::vector<RankPart> parts =
      divide(std::move(tree), layout, statistics.block_size, *costs, options.threads);
  // Dividing notes an owner and a place for each value, and later several for each row.
  const Count dividing =
      std::max(16 * std::ssize(pattern.rows), archived_size(parts) + 60 * Count{pattern.n});
  statistics.predicted_bytes = bytes_of(pattern.column_start, pattern.rows) +
                               std::max(statistics.predicted_bytes, tree_bytes + dividing);
  return {std::move(parts), std::move(statistics), std::move(dictated)};
}

RankAnalysis analyse_together(const Communicator& communicator, RowsView rows,
                              const Options& options, AnalysisRun& run,
                              std::optional<SharingCosts> costs) {
  Input input = gather_pattern(communicator, rows, options.threads);
  RankAnalysis own{{}, {}, std::move(input.own), std::move(input.starts), std::move(input.mirrors),
                   {}};
  std::vector<Bytes> archives;
  communicator.together([&] {
    if (communicator.rank() != 0) return;
    auto [parts, statistics, dictated] = analyse_and_divide(
        std::exchange(input.pattern, {}), std::exchange(input.layout, {}), options, run, costs);
    own.statistics = std::move(statistics);
    own.dictated = std::move(dictated);
    static std::atomic<Count> analyses = 0;
    own.serial_number = ++analyses;
    for (RankPart& part : parts) archives.push_back(archive_of(std::exchange(part, {})));
  });
  communicator.together([&] {
    if (!communicator.leads()) run.begin(AnalysisStep::plan);
  });
  communicator.broadcast(own.serial_number, 0);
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
