#include "algorithms/analysed_pattern.hpp"

#include <algorithm>

#include "algorithms/tree_operator.hpp"
#include "support/text.hpp"

namespace cholfact {

std::vector<RowAndColumn> TreePattern::entries() const {
  std::vector<RowAndColumn> entries;
  entries.reserve(tree_.entry_sources.size());
  tree_.for_each_entry([&](Index i, Index j, Count /*source*/) { entries.push_back({i, j}); });
  return entries;
}

void TreePattern::return_entries(std::span<const Scalar> all, Scalar* callers) const {
  std::fill_n(callers, tree_.value_count(), Scalar{0});
  for (std::size_t p = 0; p < all.size(); ++p) callers[tree_.entry_sources[p]] = all[p];
}

void TreePattern::check_finite(std::span<const Scalar> values) const {
  Count bad = std::ssize(values);
  RowAndColumn place{};
  tree_.for_each_entry([&](Index i, Index j, Count source) {
    if (source >= bad || std::isfinite(values[source])) return;
    bad = source;
    std::tie(place.column, place.row) = std::minmax(tree_.permutation[i], tree_.permutation[j]);
  });
  if (bad == std::ssize(values)) return;
  fail(ErrorKind::bad_input, "the entry (", numbered(place.row), ", ", numbered(place.column),
       ") is NaN or infinite");
}

std::unique_ptr<PatternOperator> TreePattern::with(const Values& values, int threads) const {
  return std::make_unique<TreeOperator>(tree_, values, threads);
}

}  // namespace cholfact
