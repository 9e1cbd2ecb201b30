#include "analysis/analysis.hpp"

#include <limits>
#include <utility>

#include "analysis/schur_outline.hpp"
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

void check_flops(const Statistics& statistics) {
  if (statistics.flops < std::numeric_limits<Count>::max()) return;
  fail(ErrorKind::resource, "the factor passes the limit of 2^63 flops: it has ", statistics.nnz_l,
       " entries, for which ", statistics.nnz_l >> 17, " MiB are needed; try another ordering");
}

Outline outline_pattern(Pattern a, const Options& options, AnalysisRun& run,
                        const Processor& processor, const Search& search) {
  if (!options.schur_rows.empty()) return outline_for_schur(a, options, run, processor, search);
  Workers& workers = run.workers();
  auto [method, elimination, peak_bytes, row_hashes] =
      choose_ordering(a, options, run, processor.is_gpu, search);
  Outline outline;
  Statistics& statistics = outline.statistics;
  statistics.nnz_l = elimination.nnz_l;
  statistics.flops = elimination.flops;
  statistics.ordering = method;
  // Most steps give each worker a mark for every row, which pages round up.
  statistics.predicted_bytes = peak_bytes + 6 * Count{a.n()} * (workers.count() - 1);
  check_flops(statistics);
  if (!row_hashes.empty())
    outline.records = records_of(std::move(row_hashes), elimination, workers);
  run.begin(AnalysisStep::supernodes);
  outline.partition = processor.group(elimination, workers);
  outline.dictated =
      options.ordering == Ordering::natural ? identity_permutation(a.n()) : options.permutation;
  return outline;
}

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options, AnalysisRun& run,
                         const Processor& processor) {
  auto [partition, dictated, statistics, records, kept] =
      outline_pattern(pattern_of(a), options, run, processor);
  run.begin(AnalysisStep::fronts);
  AssemblyTree tree = build_assembly_tree(pattern_of(a), std::move(partition), run.workers());
  tree.dictated = std::move(dictated);
  tree.kept = kept;
  return {std::move(tree), std::move(statistics), std::move(records)};
}

}  // namespace cholfact
