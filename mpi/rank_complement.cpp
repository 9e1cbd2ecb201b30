// The Schur complement across ranks. They have assembled it as a cooperative front, and the leader
// collects its blocks.

#include "factor/dense.hpp"
#include "rank_problem.hpp"

namespace cholfact::mpi {

void RankProblem::copy_complement(Vectors s) {
  const Communicator& all = ranks_.all;
  const Index first = own_rows().n - kept();
  std::optional<HostVectors> host;
  all.together([&] {
    if (all.leads()) host.emplace(ConstVectors{nullptr, s.rows, s.columns, s.rows}, s);
  });
  // Some columns at a time, so that the leader needs little more room than for the result.
  const Range columns{first, own_rows().n};
  const Index width = std::max((1 << 20) / kept(), 1);
  for (Index k = 0; k < columns.piece_count(width); ++k) {
    std::vector<ValueOfL> entries;
    all.together([&] {
      factor_.visit_shares(columns.piece(k, width), [&](const PanelBlock& block) {
        block.for_each_nonzero([&](Index i, Index j, Scalar value) {
          entries.push_back({i, j, value});
        });
      });
    });
    entries = all.gather(std::move(entries));
    if (!host) continue;
    clear(host->x.block({0, kept()}, Range{0, kept()}.piece(k, width)));
    for (const auto& [i, j, value] : entries) host->x(i - first, j - first) = value;
  }
  all.together([&] {
    if (!host) return;
    Workers workers(options().threads);
    dense::mirror(host->x, workers);
    host->deliver();
  });
}

}  // namespace cholfact::mpi
