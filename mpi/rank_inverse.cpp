// Selected inversion across ranks. The leader does it, on a copy of the whole factor.

#include "algorithms/export.hpp"
#include "algorithms/gathered_analysis.hpp"
#include "cpu/inversion.hpp"
#include "factor/panel_copy.hpp"
#include "rank_problem.hpp"
#include "support/cores.hpp"

namespace cholfact::mpi {
namespace {

/// Only the leader has anything. The tree's values are the pattern's `entries`, one rank's after
/// another's.
struct GatheredFactor {
  /// Collective.
  GatheredFactor(const Processes& processes, const AnalysedPattern& pattern, Factor& factor,
                 int threads) {
    const GatheredAnalysis whole = gather_analysis(processes, pattern, threads);
    processes.together([&] {
      if (!processes.leads()) return;
      Workers workers(threads);
      tree.emplace(whole.tree(workers)).read_values_from(whole.sources, std::ssize(whole.sources));
      copy.emplace(*tree, "rank 0's copy of the whole factor");
    });
    factor.move_panels(Transit::out, copy ? &*copy : nullptr);
  }

  std::optional<AssemblyTree> tree;
  std::optional<PanelCopy> copy;
};

}  // namespace

void RankProblem::invert(const InverseParts& parts) {
  const Communicator& all = ranks_.all;
  const bool wants_entries = all.any(parts.entries != nullptr);
  const bool wants_diagonal = all.any(parts.diagonal != nullptr);
  const GatheredFactor whole(all, pattern_, factor_, options().threads);
  std::vector<Scalar> diagonal;
  std::vector<Scalar> entries;
  all.together([&] {
    if (!all.leads()) return;
    diagonal.resize(whole.tree->n());
    entries.resize(whole.tree->value_count());
    cholfact::invert(whole.copy->panels(), {diagonal.data(), entries.data()},
                     thread_count(options().threads));
  });
  if (wants_diagonal) {
    all.scatter_bytes(std::as_bytes(std::span(diagonal)),
                      std::as_writable_bytes(std::span(parts.diagonal, own_rows().rows.size())));
  }
  if (!wants_entries) return;
  pattern_.return_entries(entries, parts.entries);
  if (analysis().mirrors) analysis().mirrors->fill_images(all, parts.entries);
}

TriangularMatrix RankProblem::inverse_on_l() {
  const GatheredFactor whole(ranks_.all, pattern_, factor_, options().threads);
  TriangularMatrix result;
  ranks_.all.together([&] {
    if (!ranks_.all.leads()) return;
    result = export_l(one_process, TreePattern(*whole.tree), nnz_l(), [&](const VisitPanel& visit) {
      cholfact::invert(whole.copy->panels(), {.panels = &visit}, thread_count(options().threads));
    });
  });
  return result;
}

}  // namespace cholfact::mpi
