#include "rank_solver.hpp"

#include "node.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

void RankSolver::analyse(const SymmetricMatrix& a) {
  const Numbering numbering(1);
  int holders = a.n != 0 ? 1 : 0;
  all_.reduce(&holders, 1, MPI_INT, MPI_SUM);
  all_.together([&] {
    if (holders > 1) {
      fail(ErrorKind::bad_input, holders,
           " ranks passed a matrix; all but one must pass an empty one");
    }
    check_pattern(a);
  });
  analyse_with({.starts = a.column_start, .indices = a.rows, .format = {}, .numbering = 1}, {});
}

void RankSolver::analyse_with(RowsView rows, std::optional<SharingCosts> costs) {
  const Numbering numbering(rows.numbering);
  std::optional<AnalysisRun> run;
  int threads = 0;
  all_.together([&] {
    threads = threads_of_rank(node_, options());
    // In some steps the others wait for the leader, which may then use all cores that it can.
    run.emplace(options(), all_.leads() ? options().threads : threads);
  });
  Workers workers = run->fewer_workers(threads);
  RankAnalysis analysis = analyse_together(all_, rows, options(), *run, workers, costs, rebuild());
  clear();
  adopt(RankProblem::plan({all_, node_}, std::move(analysis), options(), threads, *run));
}

void RankSolver::check_can_share(const Problem& other) const {
  const auto* const across_ranks = dynamic_cast<const RankProblem*>(&other);
  const Count own = across_ranks != nullptr ? across_ranks->analysis().serial_number : 0;
  const Count latest = all_.largest(own);
  all_.together([&] {
    if (across_ranks == nullptr || !across_ranks->is_on(all_)) {
      fail(ErrorKind::bad_input, "the other solver is not on the same ranks in the same order");
    }
    if (own != latest) fail(ErrorKind::bad_input, "the ranks differ in the analysis to share");
  });
}

}  // namespace cholfact::mpi
