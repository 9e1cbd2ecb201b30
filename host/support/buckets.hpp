#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "support/array.hpp"
#include "support/workers.hpp"

namespace cholfact {

/// Cuts compressed columns into at most `most` ranges with about as many entries each.
inline std::vector<Range> balanced_ranges(std::span<const Count> start, Count most) {
  constexpr Count least_entries = 1 << 16;
  const Count count = std::max<Count>(1, std::min(start.back() / least_entries, most));
  const auto n = static_cast<Index>(start.size() - 1);
  std::vector<Range> ranges(count, {0, n});
  for (Count r = 1; r < count; ++r) {
    const auto cut = std::lower_bound(start.begin(), start.end(), start.back() / count * r);
    ranges[r - 1].end = ranges[r].begin = static_cast<Index>(cut - start.begin());
  }
  return ranges;
}

/// A stable counting sort, on all workers, of items that come from compressed columns into a bucket
/// for each column. A bucket holds fewer than 2^31 items.
class BucketSort {
 public:
  /// Calls scan(columns, count), which must call count(bucket) for each item of those columns.
  template <class Scan>
  BucketSort(std::span<const Count> column_start, Workers& workers, const Scan& scan)
      : start(column_start.size()), workers_(workers) {
    const auto n = static_cast<Index>(start.size() - 1);
    // Each range counts in an array of its own, and those must not outweigh the entries.
    ranges_ = balanced_ranges(column_start,
                              std::min<Count>(workers.count(), 2 * column_start.back() / (n + 1)));
    offsets_.resize(ranges_.size());
    workers.for_each(static_cast<Index>(ranges_.size()), [&](Index r) {
      offsets_[r].assign(n, 0);
      scan(ranges_[r], [counts = offsets_[r].data()](Index bucket) { ++counts[bucket]; });
    });
    start[0] = 0;
    workers.for_each_piece({0, n}, items_per_task, [&](Range buckets) {
      std::fill_n(&start[buckets.begin + 1], buckets.size(), 0);
      for (Array<Index>& offsets : offsets_) {
        for (Index b = buckets.begin; b < buckets.end; ++b) {
          start[b + 1] += std::exchange(offsets[b], static_cast<Index>(start[b + 1]));
        }
      }
    });
    std::partial_sum(start.begin(), start.end(), start.begin());
  }

  /// Calls scan(columns, place) for the same items. place(bucket) returns where the item belongs.
  template <class Scan>
  void place(const Scan& scan) {
    workers_.for_each(static_cast<Index>(ranges_.size()), [&](Index r) {
      scan(ranges_[r], [first = start.data(), offsets = offsets_[r].data()](Index bucket) {
        return first[bucket] + offsets[bucket]++;
      });
    });
  }

  /// Where each bucket starts, and then the number of items.
  Array<Count> start;

 private:
  Workers& workers_;
  std::vector<Range> ranges_;
  std::vector<Array<Index>> offsets_;
};

}  // namespace cholfact
