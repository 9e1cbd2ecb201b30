#include "cpu/crowd_sum.hpp"

#include <algorithm>
#include <array>

namespace cholfact {

template <class Real>
CrowdSum<Real>::CrowdSum(const BasicFrontContext<Real>& context, Index f, Index sliver_number,
                         Index part)
    : context_(context),
      tree_(*context.tree),
      columns_(Range{0, tree_.fronts[f].height()}.piece(sliver_number, sliver)),
      rows_(context.plan->sums_in(context.arena, context.worker)) {
  std::fill_n(rows_, round_up(tree_.fronts[f].height(), sliver) - columns_.begin,
              SliverSums<Real>());
  for (auto terms = context.plan->crowds.at(f).part(sliver_number, part); !terms.empty();
       terms = terms.subspan(1)) {
    prefetch(terms);
    const auto [child, row] = terms.front();
    if (!context.plan->folded[child]) {
      add_update(terms.front());
      continue;
    }
    BasicLeaf<Real> leaf =
        context.plan->panels.places[child].leaf_in(context.arena, tree_.fronts[child]);
    leaf.panel.signs = context.signs_of(child, leaf.panel.columns);
    context.front_kernels().fold(leaf, tree_.parent_positions_of(child).data(), row, rows_);
  }
}

template <class Real>
void CrowdSum<Real>::add_update(Crowd::Term term) const {
  const auto positions = tree_.parent_positions_of(term.child);
  const BasicUpdateMatrix<Real> update = context_.update_of(term.child);
  std::array<const Real*, sliver> from{};
  Index count = 0;
  for (Index i = term.row; i < std::ssize(positions); ++i) {
    if (positions[i] < columns_.end) from[count++] = update.column(i);
    SliverSums<Real>& to = rows_[positions[i] - columns_.begin];
    for (Index k = 0; k < count; ++k) {
      const Index j = positions[term.row + k] - columns_.begin;
      add_compensated(from[k][i], to.sums[j], to.lost[j]);
    }
  }
}

/// The children lie far apart. First come the tables that say where, and then what they point to.
template <class Real>
void CrowdSum<Real>::prefetch(std::span<const Crowd::Term> next) const {
  constexpr std::size_t distance = 6;
  if (next.size() <= 2 * distance) return;
  const std::vector<PanelPlace>& places = context_.plan->panels.places;
  const Index far = next[2 * distance].child;
  __builtin_prefetch(&tree_.fronts[far]);
  __builtin_prefetch(&tree_.row_start[far]);
  __builtin_prefetch(&places[far]);

  const auto [near, row] = next[distance];
  __builtin_prefetch(&tree_.parent_positions_of(near)[row]);
  if (!context_.plan->folded[near]) return;
  const BasicLeaf<Real> leaf = places[near].leaf_in(context_.arena, tree_.fronts[near]);
  for (Index k = 0; k < leaf.width(); ++k) __builtin_prefetch(&leaf.below(row, k));
}

template class CrowdSum<Scalar>;
template class CrowdSum<float>;

}  // namespace cholfact
