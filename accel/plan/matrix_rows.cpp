#include "plan/matrix_rows.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "failure.hpp"

namespace accel {
namespace {

/// Calls visit(row, column, source) for each entry and for its image.
template <class Visit>
void for_each_entry(const accel_tree& tree, const CallerThreads& threads, const Visit& visit) {
  threads.for_each(tree.front_count, [&](int f) {
    const accel_front& front = tree.fronts[f];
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
  });
}

Offset take_one(Offset& counter) {
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
}

}  // namespace

MatrixRows::MatrixRows(const accel_tree& tree, const CallerThreads& threads) {
  if (tree.form != ACCEL_SIGNED_WITH_ROWS) return;
  if (tree.entry_start[tree.n] + tree.unread_values > Offset{1} << RowEntry::source_bits) {
    throw Failure(ACCEL_DECLINED, "a plan with rows takes at most 2^33 values");
  }
  start = Table<Offset>(Offset{tree.n} + 1);
  Offset* const first = start.data();
  std::fill_n(first, start.size(), 0);
  for_each_entry(tree, threads,
                 [&](int row, int /*column*/, Offset /*source*/) { take_one(first[row + 1]); });
  entries = Table<RowEntry>(std::reduce(first, first + start.size()));
  // One place late, so that each start has moved to its row's end once that is filled.
  std::exclusive_scan(first, first + start.size(), first, Offset{0});
  for_each_entry(tree, threads, [&](int row, int column, Offset source) {
    entries[take_one(first[row + 1])] = {
        static_cast<std::uint64_t>(column) << RowEntry::source_bits | source};
  });
  threads.for_each(tree.n, [&](int row) {
    std::ranges::sort(entries.data() + first[row], entries.data() + first[row + 1], {},
                      &RowEntry::bits);
  });
  for (int row = 0; row < tree.n; ++row) {
    if (first[row + 1] - first[row] > longest_short_row) long_rows.push_back(row);
  }
}

}  // namespace accel
