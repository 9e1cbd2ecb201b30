#include "analysis/analysis.hpp"

#include <limits>

#include "analysis/ordering/choice.hpp"
#include "analysis/symbolic/amalgamation.hpp"
#include "support/text.hpp"

namespace cholfact {

SupernodePartition supernodes_for_cpu(const Elimination& elimination, Workers& workers) {
  return find_supernodes(elimination, cpu_costs, workers);
}

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options,
                         const FindSupernodes& group) {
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
  // Most steps give each worker a mark for every row, which pages round up.
  statistics.predicted_bytes = peak_bytes + 6 * Count{a.n} * (workers.count() - 1);
  AssemblyTree tree = build_assembly_tree(pattern_of(a), group(elimination, workers), workers);
  tree.dictated = method == Ordering::natural ? identity_permutation(a.n) : options.permutation;
  return {std::move(tree), statistics};
}

}  // namespace cholfact
