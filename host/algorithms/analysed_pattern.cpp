#include "algorithms/analysed_pattern.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cholfact {
namespace {

class TreeOperator final : public SymmetricOperator {
 public:
  TreeOperator(const AssemblyTree& tree, const Values& values)
      : SymmetricOperator(values.shift), tree_(tree), values_(values.entries) {}

 private:
  void sum_rows(Term term, const Scalar* x, std::span<Wide> sums) override {
    std::ranges::fill(sums, 0);
    add_terms(term, x, sums.data(), [&](const auto& visit) {
      tree_.for_each_entry([&](Index i, Index j, Count source) {
        visit(tree_.permutation[i], tree_.permutation[j], values_[source]);
      });
    });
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
  fail(ErrorKind::bad_input, "the entry (", place.row + 1, ", ", place.column + 1,
       ") is NaN or infinite");
}

std::unique_ptr<SymmetricOperator> TreePattern::with(const Values& values) const {
  return std::make_unique<TreeOperator>(tree_, values);
}

}  // namespace cholfact
