#include "changes.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace cholfact::matrices {
namespace {

using Neighbours = std::vector<std::vector<Index>>;

Neighbours neighbours_in(const SymmetricMatrix& a) {
  Neighbours lists(a.n);
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      if (a.rows[p] == j) continue;
      lists[j].push_back(a.rows[p]);
      lists[a.rows[p]].push_back(j);
    }
  }
  return lists;
}

/// The entries in the lower triangle, with the diagonal.
double entries_in(const Neighbours& lists) {
  double entries = 0;
  for (const std::vector<Index>& list : lists) entries += 1 + static_cast<double>(list.size()) / 2;
  return entries;
}

/// The nearest rows, until they are this share of all and have so many entries off the diagonal.
std::vector<Index> region_around(const Neighbours& lists, Index centre, double share,
                                 double entries = 0) {
  const auto size = static_cast<std::size_t>(share * static_cast<double>(lists.size()));
  std::vector<bool> is_taken(lists.size());
  std::vector<Index> region{centre};
  is_taken[centre] = true;
  for (std::size_t k = 0; k < region.size() && (region.size() < size || entries > 0); ++k) {
    for (const Index row : lists[region[k]]) {
      if (is_taken[row]) continue;
      is_taken[row] = true;
      region.push_back(row);
      const auto is_outside = [&](Index other) { return !is_taken[other]; };
      entries -= static_cast<double>(std::ranges::count_if(lists[row], is_outside));
    }
  }
  return region;
}

/// A graph's Laplacian plus the identity. The lists may have repeats.
SymmetricMatrix matrix_of(Neighbours lists) {
  SymmetricMatrix a{static_cast<Index>(lists.size()), {0}, {}, {}};
  for (Index j = 0; j < a.n; ++j) {
    std::vector<Index>& rows = lists[j];
    rows.push_back(j);
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    for (auto i = std::ranges::lower_bound(rows, j); i != rows.end(); ++i) {
      a.rows.push_back(*i);
      a.values.push_back(*i == j ? static_cast<Scalar>(rows.size()) : -1);
    }
    a.column_start.push_back(std::ssize(a.rows));
  }
  return a;
}

}  // namespace

SymmetricMatrix with_contact(const SymmetricMatrix& a, Index centre, double share) {
  const Neighbours before = neighbours_in(a);
  Neighbours lists = before;
  std::mt19937 random(centre);
  const auto step_from = [&](Index row) { return before[row][random() % before[row].size()]; };
  const std::vector<Index> region = region_around(before, centre, share);
  const auto wanted = static_cast<Count>(share * entries_in(before));
  // The region may have no room for so many.
  const Count most_tries = before[centre].empty() ? 0 : 20 * wanted;
  for (Count added = 0, tries = 0; added < wanted && tries < most_tries; ++tries) {
    const Index row = region[tries % region.size()];
    const Index other = step_from(step_from(row));
    if (other == row || std::ranges::count(lists[row], other) > 0) continue;
    lists[row].push_back(other);
    lists[other].push_back(row);
    ++added;
  }
  return matrix_of(std::move(lists));
}

SymmetricMatrix remeshed(const SymmetricMatrix& a, Index centre, double share) {
  const Neighbours before = neighbours_in(a);
  const std::vector<Index> region =
      region_around(before, centre, share, share * entries_in(before));
  const auto added = static_cast<Index>(region.size() / 10);
  std::vector<Index> numbers = region;
  std::iota(numbers.begin(), numbers.begin() + added, a.n);
  std::mt19937 random(centre);
  for (std::size_t k = 1; k < numbers.size(); ++k)
    std::swap(numbers[k], numbers[random() % (k + 1)]);

  std::vector<Index> number(a.n);
  std::iota(number.begin(), number.end(), 0);
  for (std::size_t k = 0; k < region.size(); ++k) number[region[k]] = numbers[k];
  Neighbours lists(a.n + added);
  for (Index row = 0; row < a.n; ++row) {
    for (const Index other : before[row]) lists[number[row]].push_back(number[other]);
  }
  return matrix_of(std::move(lists));
}

}  // namespace cholfact::matrices
