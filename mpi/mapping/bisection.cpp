#include "mapping/bisection.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace cholfact::mpi {
namespace {

/// Every choice among this many of the heaviest subtrees is tried. The lighter ones fill the gap.
constexpr std::size_t searched_subtrees = 8;

/// Unequal parts count as this much slower: their grids are less square, and their update matrices
/// go to many ranks in place of one.
constexpr double unequal_penalty = 1.05;

double work_of(std::span<const Subtree> subtrees) {
  double work = 0;
  for (const Subtree& subtree : subtrees) work += subtree.work;
  return work;
}

/// Returns, as bits, the heavy subtrees that bring their sum nearest to `target`.
unsigned best_subset(std::span<const Subtree> heavy, double target) {
  std::vector<double> sums(std::size_t{1} << heavy.size());
  unsigned best = 0;
  for (unsigned subset = 1; subset < sums.size(); ++subset) {
    sums[subset] = sums[subset & (subset - 1)] + heavy[std::countr_zero(subset)].work;
    if (std::abs(sums[subset] - target) < std::abs(sums[best] - target)) best = subset;
  }
  return best;
}

}  // namespace

Bisection bisect(std::vector<Subtree> subtrees, int ranks) {
  const double total = work_of(subtrees);
  if (subtrees.size() <= 1) return {std::move(subtrees), {}, 1, total};

  std::sort(subtrees.rbegin(), subtrees.rend());
  const auto heavy = std::span(subtrees).first(std::min(subtrees.size(), searched_subtrees));
  const auto light = std::span(subtrees).subspan(heavy.size());
  Bisection result{.first = {}, .second = {}, .first_ranks = ranks / 2};
  const double target = total * result.first_ranks / ranks;
  const unsigned subset = best_subset(heavy, target - work_of(light) / 2);
  for (std::size_t s = 0; s < heavy.size(); ++s) {
    ((subset >> s & 1) != 0 ? result.first : result.second).push_back(heavy[s]);
  }
  double first_work = work_of(result.first);
  for (const Subtree& subtree : light) {
    const bool fits = first_work + subtree.work / 2 < target;
    (fits ? result.first : result.second).push_back(subtree);
    if (fits) first_work += subtree.work;
  }

  const auto time_with = [&](int first_ranks) {
    return std::max(first_work / first_ranks, (total - first_work) / (ranks - first_ranks));
  };
  result.time = time_with(result.first_ranks);
  // A part much smaller than a half would peel off ranks one by one, and leave the top unbalanced.
  const int fewest = std::max(1, ranks / 4);
  const int in_proportion =
      std::clamp(static_cast<int>(std::lround(ranks * first_work / total)), fewest, ranks - fewest);
  if (time_with(in_proportion) * unequal_penalty < result.time) {
    result.first_ranks = in_proportion;
    result.time = time_with(in_proportion) * unequal_penalty;
  }
  return result;
}

}  // namespace cholfact::mpi
