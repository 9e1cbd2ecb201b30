#include "plan/matrix_rows.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "failure.hpp"
#include "plan/forms.hpp"

namespace accel {
namespace {

/// Calls visit(row, column, source) for each entry and for its image, in one of so many parts of
/// the fronts that have about as many entries.
template <class Visit>
void for_each_entry(const accel_tree& tree, int part, int parts, const Visit& visit) {
  const std::span fronts(tree.fronts, tree.front_count);
  const auto start_of = [&](int k) {
    return std::ranges::lower_bound(
        fronts, tree.entry_start[tree.n] * k / parts, {},
        [&](const accel_front& front) { return tree.entry_start[front.first_column]; });
  };
  for (const accel_front& front : std::span(start_of(part), start_of(part + 1))) {
    for (int j = front.first_column; j < front.first_column + front.width; ++j) {
      for (Offset p = tree.entry_start[j]; p < tree.entry_start[j + 1]; ++p) {
        const int position = tree.entry_positions[p];
        const int i = position < front.width
                          ? front.first_column + position
                          : tree.rows[front.rows_offset + position - front.width];
        visit(tree.permutation[i], tree.permutation[j], tree.entry_sources[p]);
        if (i != j) visit(tree.permutation[j], tree.permutation[i], tree.entry_sources[p]);
      }
    }
  }
}

}  // namespace

MatrixRows::MatrixRows(const accel_tree& tree, const CallerThreads& threads) {
  if (!has_rows(tree.form)) return;
  if (tree.entry_start[tree.n] + tree.unread_values > Offset{1} << RowEntry::source_bits) {
    throw Failure(ACCEL_DECLINED, "a plan with rows takes at most 2^33 values");
  }
  // Each part counts its entries in each row, and then writes them after those of earlier parts.
  const Offset n = tree.n;
  const auto parts = static_cast<int>(std::clamp<Offset>(4 * tree.entry_start[n] / (n + 1), 1, 16));
  Table<int> places(parts * n);
  const auto for_each_part = [&](const auto& work) {
    threads.for_each(parts, [&](int part) { work(part, places.data() + part * n); });
  };
  for_each_part([&](int part, int* counts) {
    std::fill_n(counts, n, 0);
    for_each_entry(tree, part, parts,
                   [&](int row, int /*column*/, Offset /*source*/) { ++counts[row]; });
  });
  start = Table<Offset>(n + 1);
  Offset* const first = start.data();
  threads.for_each(tree.n, [&](int row) {
    int count = 0;
    for (int part = 0; part < parts; ++part) count += std::exchange(places[part * n + row], count);
    first[row] = count;
  });
  first[n] = 0;
  std::exclusive_scan(first, first + n + 1, first, Offset{0});
  entries = Table<RowEntry>(first[n]);
  for_each_part([&](int part, int* next) {
    for_each_entry(tree, part, parts, [&](int row, int column, Offset source) {
      entries[first[row] + next[row]++] = {
          static_cast<std::uint64_t>(column) << RowEntry::source_bits | source};
    });
  });
  for (int row = 0; row < tree.n; ++row) {
    if (first[row + 1] - first[row] > longest_short_row) long_rows.push_back(row);
  }
}

}  // namespace accel
