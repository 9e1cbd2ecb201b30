#include "plan/crowds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace accel {
namespace {

/// The terms of one crowd, by the position that they fall in.
struct SortedCrowd {
  [[nodiscard]] Run at(int position) const {
    return {starts[position], static_cast<int>(starts[position + 1] - starts[position])};
  }

  std::vector<Offset> starts;
};

Offset term_count(const Crowd& crowd, std::span<const Child> children) {
  Offset count = 0;
  for (int c = crowd.children.begin; c < crowd.children.end; ++c) count += children[c].below;
  return count;
}

/// A counting sort, into the terms from `first` on.
SortedCrowd sort_terms(const accel_tree& tree, const Crowd& crowd, int height,
                       std::span<const Child> children, Offset first, Term* terms) {
  const auto for_each_term = [&](const auto& visit) {
    for (int c = crowd.children.end - 1; c >= crowd.children.begin; --c) {
      const int* const positions = tree.parent_positions + children[c].rows;
      for (int i = 0, below = children[c].below; i < below; ++i) visit(positions[i], Term{c, i});
    }
  };
  std::vector<Offset> starts(height + 1);
  starts[0] = first;
  for_each_term([&](int position, Term /*term*/) { ++starts[position]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for_each_term([&](int position, Term term) { terms[--starts[position]] = term; });
  return {std::move(starts)};
}

Run part_of(Run whole, int part, int length) {
  return {whole.first + Offset{part} * length, std::min(length, whole.count - part * length)};
}

/// A long row's sum has the sums of its parts for terms. Those follow the crowd's own.
void add_row_sums(const Crowd& crowd, const SortedCrowd& sorted, int most_terms, Front& front,
                  CrowdSums& sums) {
  front.first_row_sum = std::ssize(sums.row_sums);
  sums.row_sums.resize(front.first_row_sum + front.height());
  Offset next = sorted.starts.back();
  int number = front.height();
  for (int position = 0; position < front.height(); ++position) {
    const Run whole = sorted.at(position);
    const int parts = divide_up(whole.count, most_terms);
    sums.row_sums[front.first_row_sum + position] = parts > 1 ? Run{next, parts} : whole;
    for (int part = 0; parts > 1 && part < parts; ++part) {
      sums.terms[next++] = {crowd.children.end, number++};
      sums.row_sums.push_back(part_of(whole, part, most_terms));
    }
  }
  front.row_sum_count = number;
}

/// A part has at least as many terms as its column has rows, so the parts' sums take no more memory
/// than the terms do.
void add_column_sums(const Crowd& crowd, const SortedCrowd& sorted, int least_terms, int height,
                     CrowdSums& sums) {
  for (int column = 0; column < height; ++column) {
    const Run whole = sorted.at(column);
    const int length =
        std::max({least_terms, height - column, static_cast<int>(std::sqrt(whole.count))});
    const int parts = std::max(divide_up(whole.count, length), 1);
    for (int top = column; top < height; top += summed_rows) {
      const Span rows{top, std::min(top + summed_rows, height)};
      for (int part = 0; part < parts; ++part) {
        sums.column_sums.push_back({part_of(whole, part, length), crowd.front, column, rows, part,
                                    parts, sums.counter_count, sums.partial_count});
      }
      if (parts == 1) continue;
      ++sums.counter_count;
      sums.partial_count += Offset{parts} * rows.size();
    }
  }
}

}  // namespace

CrowdSums::CrowdSums(const accel_tree& tree, std::vector<Crowd> crowds, std::span<Front> fronts,
                     std::span<Child> children, Offset row_count, const FrontClasses& classes,
                     const CallerThreads& threads) {
  const auto wave_of = [&](const Crowd& crowd) { return tree.fronts[crowd.front].wave; };
  std::ranges::stable_sort(crowds, {}, wave_of);
  std::vector<Offset> first_term{0};
  for (const Crowd& crowd : crowds) {
    const Offset count = term_count(crowd, children);
    first_term.push_back(first_term.back() + count + 2 * count / classes.most_row_terms);
  }
  terms = Table<Term>(first_term.back());
  std::vector<SortedCrowd> sorted(crowds.size());
  threads.for_each(std::ssize(crowds), [&](Offset c) {
    sorted[c] = sort_terms(tree, crowds[c], fronts[crowds[c].front].height(), children,
                           first_term[c], terms.data());
  });

  for (std::size_t c = 0; c < crowds.size(); ++c) {
    const Crowd& crowd = crowds[c];
    Front& front = fronts[crowd.front];
    add_row_sums(crowd, sorted[c], classes.most_row_terms, front, *this);
    children[crowd.children.end] = {{}, row_count + front.first_row_sum, front.row_sum_count, 0};
    waves.resize(wave_of(crowd) + 1, {std::ssize(column_sums), 0});
    add_column_sums(crowd, sorted[c], classes.least_column_terms, front.height(), *this);
    waves.back().count = static_cast<int>(std::ssize(column_sums) - waves.back().first);
  }
}

}  // namespace accel
