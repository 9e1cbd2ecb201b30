#include "analysis/revision/revision.hpp"

#include <atomic>
#include <tuple>
#include <utility>

#include "analysis/revision/graft.hpp"
#include "analysis/revision/open_order.hpp"
#include "analysis/symbolic/amalgamation.hpp"

namespace cholfact {
namespace {

struct Change {
  Array<std::uint8_t> is_changed;
  Count count = 0;
};

/// A hash does not tell whether a row has its diagonal, but the length of its column then does.
Change compare_rows(Pattern pattern, std::span<const RowHash> hashes,
                    std::span<const RowHash> earlier_hashes, std::span<const Count> earlier_start,
                    Workers& workers) {
  const auto [common, all] = std::minmax({hashes.size(), earlier_hashes.size()});
  Change change{Array<std::uint8_t>(all, 1), static_cast<Count>(all - common)};
  workers.for_each_piece({0, static_cast<Index>(common)}, items_per_task, [&](Range some) {
    Count count = 0;
    for (Index i = some.begin; i < some.end; ++i) {
      const bool is_as_long = earlier_start.empty() || std::ssize(pattern.column(i)) ==
                                                           earlier_start[i + 1] - earlier_start[i];
      count += change.is_changed[i] = hashes[i] == earlier_hashes[i] && is_as_long ? 0 : 1;
    }
    std::atomic_ref(change.count) += count;
  });
  return change;
}

}  // namespace

std::optional<Analysis> revise_analysis(const SymmetricMatrix& a, const Analysis& earlier,
                                        const FrontCosts& costs, AnalysisRun& run,
                                        std::span<const Count> earlier_start) {
  constexpr double most_changed = 0.2;
  constexpr double most_growth = 1.1;
  const RowRecords& before = earlier.records;
  if (before.hashes.empty() || a.n == 0) return std::nullopt;
  const Pattern pattern = pattern_of(a);
  Workers& workers = run.workers();
  run.begin(AnalysisStep::graph);
  RowRecords records{hash_rows(pattern, workers), before.column_counts, before.flops_per_row};
  const auto [is_changed, changed] =
      compare_rows(pattern, records.hashes, before.hashes, earlier_start, workers);
  if (static_cast<double>(changed) > most_changed * a.n) return std::nullopt;
  const Domains domains(earlier.tree, is_changed, workers);
  const OpenPart part(pattern, records.hashes, is_changed, domains, workers);

  run.begin(AnalysisStep::ordering);
  const OpenOrderer orderer(part, domains, workers);
  records.column_counts.resize(a.n);
  Elimination elimination;
  Statistics statistics = earlier.statistics;
  const auto is_cheap = [&](const Permutation& order) {
    run.begin(AnalysisStep::counts);
    elimination = eliminate(part.graph(), order, workers);
    part.copy_counts(elimination, records.column_counts);
    std::tie(statistics.nnz_l, statistics.flops) = totals_of(records.column_counts, workers);
    return static_cast<double>(statistics.flops) <= most_growth * before.flops_per_row * a.n;
  };
  if (!is_cheap(orderer.by_level_cuts())) {
    run.begin(AnalysisStep::ordering);
    if (!is_cheap(orderer.by_search())) return std::nullopt;
  }

  run.begin(AnalysisStep::supernodes);
  JoinedPartition whole = part.join(find_supernodes(elimination, costs, workers), workers);
  run.begin(AnalysisStep::fronts);
  Analysis revised{{}, statistics, std::move(records), earlier.suits_gpu};
  if (earlier_start.empty()) {
    revised.tree = build_assembly_tree(pattern, std::move(whole), workers);
  } else {
    const AssemblyTree open = part.tree_within(whole, workers);
    revised.tree =
        graft(pattern, std::move(whole), open, {earlier.tree, earlier_start, is_changed}, workers);
  }
  return revised;
}

}  // namespace cholfact
