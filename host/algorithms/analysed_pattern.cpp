#include "algorithms/analysed_pattern.hpp"

#include <algorithm>

#include "support/buffer.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

class TreeOperator final : public PatternOperator {
 public:
  TreeOperator(const AssemblyTree& tree, const Values& values, int threads)
      : PatternOperator(one_process, tree.n(), std::ssize(tree.entry_sources), values.shift,
                        threads),
        tree_(tree),
        values_(values.entries) {}

  void keep(std::span<const Scalar> values) override {
    if (!copy_.allocated()) {
      find_diagonal();
      copy_ = Buffer(std::ssize(values), "a copy of A's values");
    }
    const auto tasks = static_cast<Index>(divide_up<Count>(std::ssize(values), rows_per_task));
    team().for_each(tasks, [&](Index task, int /*worker*/) {
      const auto rest = values.subspan(Count{task} * rows_per_task);
      std::copy_n(rest.begin(), std::min<Count>(std::ssize(rest), rows_per_task),
                  copy_.data() + Count{task} * rows_per_task);
    });
    values_ = {copy_.data(), values.size()};
  }

 private:
  /// Each factorization of kept values reads the diagonal, and should not search for it.
  void find_diagonal() {
    diagonal_sources_.resize(tree_.n());
    team().for_each_piece({0, tree_.front_count()}, rows_per_task / 16, [&](Range fronts) {
      for (const Supernode& front : std::span(tree_.fronts).subspan(fronts.begin, fronts.size())) {
        for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
          Count& source = diagonal_sources_[tree_.permutation[j]] = none;
          for (Count p = tree_.entry_start[j]; p < tree_.entry_start[j + 1] && source == none;
               ++p) {
            if (tree_.entry_positions[p] == j - front.first_column) source = tree_.entry_sources[p];
          }
        }
      }
    });
  }

  void sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) override {
    if (term.kind == Term::Kind::diagonal && copy_.allocated()) {
      return team().for_each_piece({0, tree_.n()}, rows_per_task, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i)
          sums[i] = {diagonal_sources_[i] == none ? 0 : values_[diagonal_sources_[i]]};
      });
    }
    const auto for_each_entry = [&](Range rows, const auto& visit) {
      tree_.for_each_entry_near(
          rows, [&](Index i, Index j, Count source) { visit(i, j, values_[source]); });
    };
    add_terms(term, x, sums, for_each_entry, [&](Index i) { return tree_.permutation[i]; });
  }

  const AssemblyTree& tree_;
  std::span<const Scalar> values_;
  Buffer copy_;
  Array<Count> diagonal_sources_;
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

std::unique_ptr<PatternOperator> TreePattern::with(const Values& values, int threads) const {
  return std::make_unique<TreeOperator>(tree_, values, threads);
}

}  // namespace cholfact
