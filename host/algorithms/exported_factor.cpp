#include "algorithms/exported_factor.hpp"

#include <algorithm>
#include <utility>

#include "support/memory.hpp"

namespace cholfact {

/// A column's rows are its entries' and its children's. A child's first row under the diagonal is
/// its parent.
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
  entries = std::vector<RowAndColumn>();  // frees them before the values take their memory
  l.values.resize(l.rows.size());
  return l;
}

TriangularMatrix export_factor(const HostFactor& factor, const Permutation& places, Count nnz_l,
                               int threads) {
  const AssemblyTree& tree = *factor.tree;
  std::vector<RowAndColumn> entries;
  entries.reserve(tree.entry_sources.size());
  for_each_entry_of_a(tree, [&](Index i, Index j) { entries.push_back({places[i], places[j]}); });
  TriangularMatrix l = blank_factor(tree.n(), std::move(entries), nnz_l);

  constexpr Index fronts_per_task = 16;
  Workers(threads).for_each_piece({0, tree.front_count()}, fronts_per_task, [&](Range fronts) {
    FactorFiller filler(l);
    for (Index f = fronts.begin; f < fronts.end; ++f) {
      for_each_value_of_l(factor, f, [&](Index i, Index j, Scalar value) {
        filler.set(places[i], places[j], value);
      });
    }
  });
  return l;
}

}  // namespace cholfact
