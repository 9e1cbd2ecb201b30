#include "algorithms/tree_operator.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "support/memory.hpp"

namespace cholfact {
namespace {

constexpr Count entries_per_task = 1 << 15;

Index tasks_for(Count entries) {
  return static_cast<Index>(divide_up(entries, entries_per_task));
}

}  // namespace

void TreeOperator::keep(std::span<const Scalar> values) {
  if (!copy_.allocated()) {
    find_diagonal();
    copy_ = Buffer(std::ssize(values), "a copy of A's values");
  }
  team().for_each(tasks_for(std::ssize(values)), [&](Index task, int /*worker*/) {
    const auto rest = values.subspan(task * entries_per_task);
    std::copy_n(rest.begin(), std::min<Count>(std::ssize(rest), entries_per_task),
                copy_.data() + task * entries_per_task);
  });
  values_ = {copy_.data(), values.size()};
}

std::vector<Scalar> TreeOperator::entries() const {
  std::vector<Scalar> result(tree_.entry_sources.size());
  std::ranges::transform(tree_.entry_sources, result.begin(),
                         [&](Count source) { return values_[source]; });
  return result;
}

void TreeOperator::find_diagonal() {
  diagonal_sources_.resize(tree_.n());
  team().for_each_piece({0, tree_.front_count()}, rows_per_task / 16, [&](Range fronts) {
    for (const Supernode& front : std::span(tree_.fronts).subspan(fronts.begin, fronts.size())) {
      for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
        Count& source = diagonal_sources_[tree_.permutation[j]] = none;
        for (Count p = tree_.entry_start[j]; p < tree_.entry_start[j + 1] && source == none; ++p) {
          if (tree_.entry_positions[p] == j - front.first_column) source = tree_.entry_sources[p];
        }
      }
    }
  });
}

bool TreeOperator::copy_diagonal(std::span<Scalar> diagonal) {
  if (!copy_.allocated()) return PatternOperator::copy_diagonal(diagonal);
  std::atomic<bool> has_zero = false;
  team().for_each_piece({0, tree_.n()}, rows_per_task / 4, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      diagonal[i] =
          (diagonal_sources_[i] == none ? 0 : values_[diagonal_sources_[i]]) + shift_of(i);
      if (diagonal[i] == 0) has_zero.store(true, std::memory_order_relaxed);
    }
  });
  return has_zero;
}

template <class Visit>
void TreeOperator::for_each_entry(const Visit& visit) const {
  const Permutation& row_of = tree_.permutation;
  team().for_each_piece({0, tree_.n()}, std::max(divide_up(tree_.n(), team().size()), 1),
                        [&](Range own) {
                          tree_.for_each_entry_near(own, [&](Index i, Index j, Count source) {
                            if (own.contains(i)) visit(row_of[i], row_of[j], source);
                            if (own.contains(j) && i != j) visit(row_of[j], row_of[i], source);
                          });
                        });
}

void TreeOperator::list_rows() {
  require_memory(2 * std::ssize(tree_.entry_sources) * Count{sizeof(Index) + sizeof(Count)},
                 "the rows of A");
  // Each start lies a place late, and moves to its row's end as that is filled.
  std::vector<Count> start(Count{tree_.n()} + 2);
  for_each_entry([&](Index i, Index /*j*/, Count /*source*/) { ++start[i + 2]; });
  std::partial_sum(start.begin(), start.end(), start.begin());
  columns_.resize(start.back());
  sources_.resize(start.back());
  for_each_entry([&](Index i, Index j, Count source) {
    columns_[start[i + 1]] = j;
    sources_[start[i + 1]++] = source;
  });
  start.pop_back();
  row_start_ = std::move(start);
}

void TreeOperator::sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) {
  if (copy_.allocated() && row_start_.empty()) list_rows();
  with_term(term, x, [&](const auto& add) {
    if (row_start_.empty()) {
      std::ranges::fill(sums, DoubleDouble());
      return for_each_entry(
          [&](Index i, Index j, Count source) { add(sums[i], i, j, values_[source]); });
    }
    // A task has the rows that start among its entries.
    team().for_each(tasks_for(row_start_.back() + 1), [&](Index task, int /*worker*/) {
      const Count first = task * entries_per_task;
      for (auto i =
               static_cast<Index>(std::ranges::lower_bound(row_start_, first) - row_start_.begin());
           i < tree_.n() && row_start_[i] < first + entries_per_task; ++i) {
        DoubleDouble sum;
        for (Count p = row_start_[i]; p < row_start_[i + 1]; ++p)
          add(sum, i, columns_[p], values_[sources_[p]]);
        sums[i] = sum;
      }
    });
  });
}

}  // namespace cholfact
