#include "analysis/analysis.hpp"

#include <limits>
#include <utility>

#include "analysis/ordering/choice.hpp"
#include "analysis/revision/open_part.hpp"
#include "analysis/symbolic/amalgamation.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

RowRecords records_of(Array<RowHash> hashes, const Elimination& elimination, Workers& workers) {
  Array<Index> counts(elimination.n());
  workers.for_each_piece({0, elimination.n()}, items_per_task, [&](Range some) {
    for (Index j = some.begin; j < some.end; ++j) {
      counts[elimination.permutation[j]] = elimination.column_count[j];
    }
  });
  return {std::move(hashes), std::move(counts),
          static_cast<double>(elimination.flops) / elimination.n()};
}

}  // namespace

SupernodePartition supernodes_for_cpu(const Elimination& elimination, Workers& workers) {
  return find_supernodes(elimination, cpu_costs, workers);
}

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options, AnalysisRun& run,
                         const Processor& processor) {
  Workers& workers = run.workers();
  auto [method, elimination, peak_bytes, row_hashes] =
      choose_ordering(pattern_of(a), options, run, processor.is_gpu);
  if (elimination.flops == std::numeric_limits<Count>::max()) {
    fail(ErrorKind::resource, "the factor passes the limit of 2^63 flops: it has ",
         elimination.nnz_l, " entries, for which ", elimination.nnz_l >> 17,
         " MiB are needed; try another ordering");
  }
  Statistics statistics;
  statistics.nnz_l = elimination.nnz_l;
  statistics.flops = elimination.flops;
  statistics.ordering = method;
  // Most steps give each worker a mark for every row, which pages round up.
  statistics.predicted_bytes = peak_bytes + 6 * Count{a.n} * (workers.count() - 1);
  RowRecords records;
  if (!row_hashes.empty()) records = records_of(std::move(row_hashes), elimination, workers);
  run.begin(AnalysisStep::supernodes);
  SupernodePartition partition = processor.group(std::exchange(elimination, {}), workers);
  run.begin(AnalysisStep::fronts);
  AssemblyTree tree = build_assembly_tree(pattern_of(a), std::move(partition), workers);
  tree.dictated =
      options.ordering == Ordering::natural ? identity_permutation(a.n) : options.permutation;
  return {std::move(tree), statistics, std::move(records)};
}

std::optional<Analysis> revise_analysis(const SymmetricMatrix& a, const Analysis& earlier,
                                        const FrontCosts& costs, AnalysisRun& run) {
  constexpr double most_changed = 0.2;
  constexpr double most_growth = 1.1;
  const RowRecords& before = earlier.records;
  if (before.hashes.empty() || a.n == 0) return std::nullopt;
  Workers& workers = run.workers();
  run.begin(AnalysisStep::graph);
  RowRecords records{hash_rows(pattern_of(a), workers), Array<Index>(a.n), before.flops_per_row};
  Array<std::uint8_t> is_changed(a.n);
  std::atomic<Count> changed = std::max(earlier.tree.n() - a.n, 0);
  workers.for_each_piece({0, a.n}, items_per_task, [&](Range some) {
    Count count = 0;
    for (Index i = some.begin; i < some.end; ++i) {
      const bool is_same = i < earlier.tree.n() && records.hashes[i] == before.hashes[i];
      records.column_counts[i] = is_same ? before.column_counts[i] : 0;
      count += is_changed[i] = is_same ? 0 : 1;
    }
    changed += count;
  });
  if (static_cast<double>(changed) > most_changed * a.n) return std::nullopt;
  const Homes homes = find_homes(pattern_of(a), is_changed, earlier.tree, workers);
  const OpenPart part(pattern_of(a), records.hashes, earlier.tree, homes, workers);

  run.begin(AnalysisStep::ordering);
  const Permutation order = part.order(workers);
  run.begin(AnalysisStep::counts);
  const Elimination elimination = eliminate(part.graph(), order, workers);
  part.copy_counts(elimination, records.column_counts);
  Statistics statistics = earlier.statistics;
  std::tie(statistics.nnz_l, statistics.flops) = totals_of(records.column_counts, workers);
  if (static_cast<double>(statistics.flops) > most_growth * before.flops_per_row * a.n)
    return std::nullopt;

  run.begin(AnalysisStep::supernodes);
  SupernodePartition partition = part.join(find_supernodes(elimination, costs, workers), workers);
  run.begin(AnalysisStep::fronts);
  return Analysis{build_assembly_tree(pattern_of(a), std::move(partition), workers), statistics,
                  std::move(records), earlier.suits_gpu};
}

}  // namespace cholfact
