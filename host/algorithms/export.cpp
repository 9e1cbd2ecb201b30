#include "algorithms/export.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// The factor of a lower triangle with these entries, in any order, but with zeros as its values. A
/// column's first row under the diagonal is its parent.
TriangularMatrix blank_factor(Index n, std::vector<RowAndColumn> entries, Count nnz_l) {
  require_memory(nnz_l * (Count{sizeof(Index)} + scalar_bytes), "a copy of L");
  std::sort(entries.begin(), entries.end(),
            [](RowAndColumn a, RowAndColumn b) { return a.column < b.column; });
  TriangularMatrix l;
  l.n = n;
  l.rows.reserve(nnz_l);
  std::vector<Index> last_child(n, none);
  std::vector<Index> earlier_sibling(n, none);
  std::vector<Index> seen_in(n, none);
  auto entry = entries.begin();
  for (Index j = 0; j < n; ++j) {
    const auto add = [&](Index row) {
      if (std::exchange(seen_in[row], j) != j) l.rows.push_back(row);
    };
    add(j);
    for (Index child = last_child[j]; child != none; child = earlier_sibling[child]) {
      for (Count p = l.column_start[child] + 1; p < l.column_start[child + 1]; ++p) add(l.rows[p]);
    }
    for (; entry != entries.end() && entry->column == j; ++entry) add(entry->row);

    // In a supernode, the one child's rows are all there is to it.
    const auto first = l.rows.begin() + l.column_start[j];
    const auto unsorted = std::is_sorted_until(first, l.rows.end());
    std::sort(unsorted, l.rows.end());
    std::inplace_merge(first, unsorted, l.rows.end());
    l.column_start.push_back(std::ssize(l.rows));
    if (l.rows.end() - first > 1) earlier_sibling[j] = std::exchange(last_child[first[1]], j);
  }
  // Callers have made room by this count, which may have come from a file.
  if (std::ssize(l.rows) != nnz_l) fail(ErrorKind::other, "L has other entries than were counted");
  entries = std::vector<RowAndColumn>();  // frees them before the values take their memory
  l.values.resize(l.rows.size());
  return l;
}

/// Sets the values of a blank factor. It is quick while they go down a column. Threads may each
/// have one, for different columns.
class FactorFiller {
 public:
  explicit FactorFiller(TriangularMatrix& l) : l_(l) {}

  /// It passes over a place that only pads a supernode.
  void set(Index row, Index column, Scalar value) {
    const auto end = l_.rows.begin() + l_.column_start[column + 1];
    auto place = l_.rows.begin() + next_;
    if (column != column_ || place == end || *place != row)
      place = std::lower_bound(l_.rows.begin() + l_.column_start[column], end, row);
    column_ = column;
    next_ = place - l_.rows.begin();
    if (place != end && *place == row) l_.values[next_++] = value;
  }

 private:
  TriangularMatrix& l_;
  Index column_ = none;
  Count next_ = 0;
};

}  // namespace

Permutation export_p(const Processes& processes, const AnalysedPattern& pattern) {
  Permutation order = pattern.gather_permutation();
  if (processes.leads()) std::ranges::copy(pattern.dictated(), order.begin());
  return order;
}

TriangularMatrix export_l(const Processes& processes, const AnalysedPattern& pattern, Count nnz_l,
                          const ShowPanels& show) {
  Permutation places = pattern.gather_permutation();
  std::vector<RowAndColumn> entries;
  processes.together([&] { entries = pattern.entries(); });
  entries = processes.gather(std::move(entries));

  // The leader's own values go straight to their places, and the others' are sent to it.
  std::optional<TriangularMatrix> l;
  std::vector<ValueOfL> values;
  const bool leads = processes.leads();
  processes.together([&] {
    places = places_in(pattern.dictated(), places);
    for (RowAndColumn& entry : entries) entry = {places[entry.row], places[entry.column]};
    l = blank_factor(static_cast<Index>(places.size()), std::move(entries), leads ? nnz_l : 0);
    show([&](const PanelBlock& block) {
      FactorFiller filler(*l);
      block.for_each_nonzero([&](Index i, Index j, Scalar value) {
        leads ? filler.set(places[i], places[j], value) : values.push_back({i, j, value});
      });
    });
  });
  FactorFiller filler(*l);
  for (const auto& [i, j, value] : processes.gather(std::move(values))) {
    filler.set(places[i], places[j], value);
  }
  return std::move(*l);
}

}  // namespace cholfact
