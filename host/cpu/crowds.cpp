#include "cpu/crowds.hpp"

#include <numeric>
#include <utility>

namespace cholfact {

Crowd::Crowd(const AssemblyTree& tree, Index f)
    : starts_(2 * Count{divide_up(tree.fronts[f].height(), sliver)} + 1) {
  const auto for_each_term = [&](const auto& visit) {
    const auto children = tree.forest.children(f);
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      const auto positions = tree.parent_positions_of(*child);
      const int kind = tree.is_folded(*child) ? 0 : 1;
      for (Index i = 0, last = none; i < std::ssize(positions); ++i) {
        const Index s = positions[i] / sliver;
        if (std::exchange(last, s) != s) visit(starts_[2 * Count{s} + kind], Term{*child, i});
      }
    }
  };
  for_each_term([](Count& count, Term /*term*/) { ++count; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  terms_.resize(starts_.back());
  for_each_term([&](Count& end, Term term) { terms_[--end] = term; });
}

/// Each part clears and adds a sliver of columns, which its terms must outweigh.
Index Crowd::part_count(Index s) const {
  constexpr Count most_parts = 64;
  const Count least_terms = 2048 + Count{sliver_count() - s} * sliver;
  return static_cast<Index>(std::clamp<Count>(std::ssize(terms(s)) / least_terms, 1, most_parts));
}

std::span<const Crowd::Term> Crowd::part(Index s, Index number) const {
  const auto start = [all = terms(s), parts = part_count(s)](Index p) {
    return all.begin() + std::ssize(all) * p / parts;
  };
  return {start(number), start(number + 1)};
}

Crowds::Crowds(const AssemblyTree& tree) {
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (!tree.is_crowded(f)) continue;
    try_emplace(f, tree, f);
    tallest = std::max(tallest, round_up(tree.fronts[f].height(), sliver));
  }
}

Count Crowds::bytes() const {
  Count total = 0;
  for (const auto& [f, crowd] : *this) total += crowd.bytes();
  return total;
}

}  // namespace cholfact
