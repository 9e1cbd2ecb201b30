#include "analysis/ordering/dissection/separator_finder.hpp"

#include <cmath>

#include "analysis/ordering/dissection/band.hpp"
#include "analysis/ordering/dissection/edge_cut.hpp"
#include "analysis/ordering/dissection/level_sets.hpp"
#include "analysis/ordering/dissection/parts.hpp"
#include "support/scramble.hpp"

namespace cholfact::dissection {
namespace {

/// The fronts of a part with fewer vertices are a small share of a large graph's work.
constexpr Index least_that_matters = 1000;

/// The vertices of the graph on which a first separator is grown.
constexpr Index coarsest = 60;

Separation project(const Separation& coarse, std::span<const Index> holder) {
  Separation fine{Array<Side>(holder.size()), {}, coarse.weight};
  fine.separator.reserve(3 * coarse.separator.size());
  for (Index v = 0; v < std::ssize(holder); ++v) {
    fine.side[v] = coarse.side[holder[v]];
    if (fine.side[v] == between) fine.separator.push_back(v);
  }
  return fine;
}

Level last_of(Level finest, std::span<const CoarseGraph> coarser) {
  return coarser.empty() ? finest : coarser.back().level();
}

template <class Split, class Refine>
Split uncoarsen(Level finest, std::span<const CoarseGraph> coarser, Split split,
                const Refine& refine) {
  while (!coarser.empty()) {
    const std::span<const Index> holder = coarser.back().holder;
    coarser = coarser.first(coarser.size() - 1);
    split = refine(last_of(finest, coarser), split, holder);
  }
  return split;
}

bool has_long_edges(const Graph& graph, Lineage lineage) {
  return lineage.multilevel_gain > 2 && graph.n() >= 3 * least_that_matters;
}

}  // namespace

SeparatorFinder::SeparatorFinder(bool is_thorough, Workers& workers)
    : is_thorough_(is_thorough), workers_(workers), coarsener_(workers), refiners_(workers) {}

template <class Task>
void SeparatorFinder::for_each_on(const Graph& graph, Index count, const Task& task) {
  workers_.for_each_piece({0, count}, graph.n() < least_shared ? count : 1, [&](Range some) {
    for (Index index = some.begin; index < some.end; ++index) task(index);
  });
}

bool SeparatorFinder::is_contested(const Graph& graph, Lineage lineage) const {
  // In three dimensions, this many levels hold most of the work.
  constexpr int period = 4;
  if (is_thorough_) return true;
  if (lineage.depth % period == 0) return graph.n() >= least_that_matters;
  return lineage.depth < period && std::abs(lineage.multilevel_gain - 1) < 0.1;
}

std::optional<Separation> SeparatorFinder::separate(const Graph& graph, Lineage& lineage,
                                                    std::uint64_t seed) {
  const bool has_contest = is_contested(graph, lineage);
  const double least_gain = graph.n() >= least_that_matters ? 1.03 : 1.15;
  const bool cuts = has_long_edges(graph, lineage) && (has_contest || lineage.edge_cut_gain > 0.9);
  const bool coarsens = has_contest || (lineage.multilevel_gain > least_gain && !cuts);
  std::optional<Separation> best;
  std::optional<Separation> levels;
  std::optional<Separation> cut;
  for_each_on(graph, 3, [&](Index way) {
    if (way == 0 && coarsens) best = by_coarsening(graph, seed);
    if (way == 1 && cuts) cut = by_edge_cut(graph, seed);
    if (way == 2 && (has_contest || (!coarsens && !cuts))) levels = by_levels(graph);
  });
  if (has_contest) {
    if (!best || !levels) return std::nullopt;
    lineage.multilevel_gain = levels->cost() / best->cost();
    if (!cut && has_long_edges(graph, lineage)) cut = by_edge_cut(graph, seed);
    lineage.edge_cut_gain = cut ? best->cost() / cut->cost() : 0;
  }
  for (std::optional<Separation>* rival : {&levels, &cut}) {
    if (*rival && (!best || (*rival)->cost() < best->cost())) best = std::move(*rival);
  }
  if (best) ++lineage.depth;
  return best;
}

std::optional<Separation> SeparatorFinder::by_levels(const Graph& graph) {
  std::optional<Separation> separation = separate_by_levels(graph);
  if (!separation) return std::nullopt;
  const double raw = separation->cost();
  refiners_.own().refine(graph, *separation);
  // A level that moves can hardly improve is smooth already.
  if (separation->cost() < 0.9 * raw) smooth(graph, *separation);
  return separation;
}

/// A large graph is coarsened once down to a middle size. Several tries start from there, and the
/// best goes on up.
template <class Split, class Grow, class Refine>
std::optional<Split> SeparatorFinder::multilevel(Level finest, std::uint64_t seed, const Grow& grow,
                                                 const Refine& refine) {
  const Graph& graph = finest.graph;
  const bool is_large = graph.n() >= 5 * least_that_matters;
  const std::vector<CoarseGraph> upper =
      coarsener_.coarsen(finest, is_large ? graph.n() / 30 : coarsest, seed);
  const Level middle = last_of(finest, upper);
  if (components_of(middle.graph).count > 1) return std::nullopt;

  std::vector<Split> tries(is_large || is_thorough_ ? 4 : 1);
  for_each_on(graph, static_cast<Index>(tries.size()), [&](Index t) {
    const std::uint64_t own_seed = scramble(seed + t);
    const std::vector<CoarseGraph> lower = coarsener_.coarsen(middle, coarsest, own_seed);
    const Level least = last_of(middle, lower);
    tries[t] = uncoarsen(middle, lower, grow(least, static_cast<Index>(own_seed % least.graph.n())),
                         refine);
  });
  return uncoarsen(finest, upper, std::move(*std::ranges::min_element(tries, {}, &Split::cost)),
                   refine);
}

std::optional<Separation> SeparatorFinder::by_coarsening(const Graph& graph, std::uint64_t seed) {
  auto separation = multilevel<Separation>(
      {graph, {}}, seed, [&](Level level, Index v) { return refiners_.own().grow(level.graph, v); },
      [&](Level level, const Separation& coarse, std::span<const Index> holder) {
        Separation fine = project(coarse, holder);
        refiners_.own().refine(level.graph, fine);
        return fine;
      });
  if (separation) smooth(graph, *separation);
  return separation;
}

std::optional<Separation> SeparatorFinder::by_edge_cut(const Graph& graph, std::uint64_t seed) {
  const Array<float> strength = strengths_for_cutting(graph, workers_);
  auto bisection = multilevel<Bisection>({graph, strength}, seed, grow_bisection, refine_bisection);
  if (!bisection) return std::nullopt;
  Separation separation = cover_cut(graph, std::move(*bisection));
  refiners_.own().refine(graph, separation);
  smooth(graph, separation);
  return separation;
}

void SeparatorFinder::smooth(const Graph& graph, Separation& separation) {
  if ((is_thorough_ || graph.n() >= 2 * least_that_matters) && cut_within_band(graph, separation)) {
    refiners_.own().refine(graph, separation);
  }
}

}  // namespace cholfact::dissection
