#include "algorithms/analysed_pattern.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cholfact {
namespace {

class TreeOperator final : public SymmetricOperator {
 public:
  TreeOperator(const AssemblyTree& tree, const Values& values, int threads)
      : SymmetricOperator(one_process, tree.n(), std::ssize(tree.entry_sources), values.shift,
                          threads),
        tree_(tree),
        values_(values.entries) {}

 private:
  void sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) override {
    const auto for_each_entry = [&](Range rows, const auto& visit) {
      tree_.for_each_entry_near(
          rows, [&](Index i, Index j, Count source) { visit(i, j, values_[source]); });
    };
    add_terms(term, x, sums, for_each_entry, [&](Index i) { return tree_.permutation[i]; });
  }

  const AssemblyTree& tree_;
  std::span<const Scalar> values_;
};

}  // namespace

std::vector<RowAndColumn> TreePattern::entries() const {
  std::vector<RowAndColumn> entries;
  entries.reserve(tree_.entry_sources.size());
  tree_.for_each_entry([&](Index i, Index j, Count /*source*/) { entries.push_back({i, j}); });
  return entries;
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

std::unique_ptr<SymmetricOperator> TreePattern::with(const Values& values, int threads) const {
  return std::make_unique<TreeOperator>(tree_, values, threads);
}

}  // namespace cholfact
