#include "analysis/ordering/dissection/separator_finder.hpp"

#include <cmath>

#include "analysis/ordering/dissection/band.hpp"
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

const Graph& last_of(const Graph& graph, std::span<const CoarseGraph> coarser) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the graph is never a temporary
  return coarser.empty() ? graph : coarser.back().graph;
}

}  // namespace

SeparatorFinder::SeparatorFinder(const Graph& whole, Workers& workers)
    : is_thorough_(whole.arcs <= 1 << 18),
      workers_(workers),
      coarsener_(workers),
      refiners_(workers) {}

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
  std::optional<Separation> best;
  if (is_contested(graph, lineage)) {
    std::optional<Separation> levels;
    for_each_on(graph, 2, [&](Index way) {
      (way == 0 ? best : levels) = way == 0 ? by_coarsening(graph, seed) : by_levels(graph);
    });
    if (!best || !levels) return std::nullopt;
    lineage.multilevel_gain = levels->cost() / best->cost();
    if (lineage.multilevel_gain < 1) best = std::move(levels);
  } else {
    const double least_gain = graph.n() >= least_that_matters ? 1.03 : 1.15;
    best = lineage.multilevel_gain > least_gain ? by_coarsening(graph, seed) : by_levels(graph);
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
std::optional<Separation> SeparatorFinder::by_coarsening(const Graph& graph, std::uint64_t seed) {
  const bool is_large = graph.n() >= 5 * least_that_matters;
  const std::vector<CoarseGraph> upper =
      coarsener_.coarsen(graph, {}, is_large ? graph.n() / 30 : coarsest, seed);
  const Graph& middle = last_of(graph, upper);
  const auto strength = upper.empty() ? std::span<const float>() : std::span(upper.back().strength);
  if (components_of(middle).count > 1) return std::nullopt;

  std::vector<Separation> tries(is_large || is_thorough_ ? 4 : 1);
  for_each_on(graph, static_cast<Index>(tries.size()), [&](Index t) {
    const std::uint64_t own_seed = scramble(seed + t);
    const std::vector<CoarseGraph> lower = coarsener_.coarsen(middle, strength, coarsest, own_seed);
    const Graph& least = last_of(middle, lower);
    tries[t] = uncoarsen(middle, lower,
                         refiners_.own().grow(least, static_cast<Index>(own_seed % least.n())));
  });
  Separation separation =
      uncoarsen(graph, upper, std::move(*std::ranges::min_element(tries, {}, &Separation::cost)));
  smooth(graph, separation);
  return separation;
}

Separation SeparatorFinder::uncoarsen(const Graph& graph, std::span<const CoarseGraph> coarser,
                                      Separation coarse) {
  while (!coarser.empty()) {
    coarse = project(coarse, coarser.back().holder);
    coarser = coarser.first(coarser.size() - 1);
    refiners_.own().refine(last_of(graph, coarser), coarse);
  }
  return coarse;
}

void SeparatorFinder::smooth(const Graph& graph, Separation& separation) {
  if ((is_thorough_ || graph.n() >= 2 * least_that_matters) && cut_within_band(graph, separation)) {
    refiners_.own().refine(graph, separation);
  }
}

}  // namespace cholfact::dissection
