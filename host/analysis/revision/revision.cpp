#include "analysis/revision/revision.hpp"

#include <atomic>
#include <tuple>
#include <utility>

#include "analysis/revision/open_part.hpp"
#include "analysis/symbolic/amalgamation.hpp"

namespace cholfact {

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
