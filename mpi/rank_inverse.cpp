// Selected inversion across ranks. The leader does it, on a copy of the whole factor.

#include "algorithms/export.hpp"
#include "cpu/inversion.hpp"
#include "gathered_factor.hpp"
#include "rank_problem.hpp"
#include "support/cores.hpp"

namespace cholfact::mpi {

void RankProblem::invert(const InverseParts& parts) {
  const Communicator& all = ranks_.all;
  const bool wants_entries = all.any(parts.entries != nullptr);
  const bool wants_diagonal = all.any(parts.diagonal != nullptr);
  const auto whole = GatheredFactor::of(all, pattern_, factor_, options().threads);
  std::vector<Scalar> diagonal;
  std::vector<Scalar> entries;
  all.together([&] {
    if (!all.leads()) return;
    diagonal.resize(whole->tree().n());
    entries.resize(whole->tree().value_count());
    cholfact::invert(whole->panels(), {diagonal.data(), entries.data()},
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
  const auto whole = GatheredFactor::of(ranks_.all, pattern_, factor_, options().threads);
  TriangularMatrix result;
  ranks_.all.together([&] {
    if (!ranks_.all.leads()) return;
    result =
        export_l(one_process, TreePattern(whole->tree()), nnz_l(), [&](const VisitPanel& visit) {
          cholfact::invert(whole->panels(), {.panels = &visit}, thread_count(options().threads));
        });
  });
  return result;
}

}  // namespace cholfact::mpi
