#include "analysis/input/mirrors.hpp"

#include <cmath>

#include "analysis/input/triangle.hpp"
#include "support/buckets.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Walks down a column of a triangle.
class ColumnWalk {
 public:
  ColumnWalk(const ReadTriangle& triangle, Index j)
      : triangle_(triangle),
        next_(triangle.pattern.column_start[j]),
        end_(triangle.pattern.column_start[j + 1]) {}

  /// n at the end.
  [[nodiscard]] Index row() const {
    return next_ < end_ ? triangle_.pattern.rows[next_] : triangle_.pattern.n;
  }

  /// Steps over row i and returns its source, or `none` if that row is not the next.
  Count take(Index i) { return row() == i ? triangle_.sources[next_++] : none; }

 private:
  const ReadTriangle& triangle_;
  Count next_;
  Count end_;
};

}  // namespace

Mirrors::Mirrors(const ReadTriangle& after, const ReadTriangle& before, Compression compression,
                 Workers& workers)
    : compression_(compression), diagonal_(after.pattern.n) {
  const SymmetricMatrix& a = after.pattern;
  require_memory(std::ssize(a.rows) * Count{sizeof(Pair)}, "comparing the two triangles");
  const std::vector<Range> ranges = balanced_ranges(a.column_start, workers.count());
  pairs_.resize(ranges.size());
  workers.for_each(static_cast<Index>(ranges.size()), [&](Index r) {
    std::vector<Pair> pairs;
    pairs.reserve(a.column_start[ranges[r].end] - a.column_start[ranges[r].begin]);
    for (Index j = ranges[r].begin; j < ranges[r].end; ++j) {
      ColumnWalk own(after, j);
      ColumnWalk image(before, j);
      diagonal_[j] = own.take(j);
      image.take(j);
      for (Index i = 0; (i = std::min(own.row(), image.row())) < a.n;) {
        pairs.push_back({j, i, own.take(i), image.take(i)});
      }
    }
    pairs_[r] = std::move(pairs);
  });
}

template <class IsNonzero>
MismatchSurvey Mirrors::survey(Index line, Index index, const IsNonzero& is_nonzero) const {
  MismatchSurvey survey(line, index);
  for (const std::vector<Pair>& group : pairs_) {
    for (const Pair& pair : group) {
      const auto [row, column] = place_of(compression_, pair.line, pair.index);
      if (is_nonzero(pair.own)) survey.note(row, column);
      if (is_nonzero(pair.image)) survey.note(column, row);
    }
  }
  return survey;
}

void Mirrors::check_pattern() const {
  const auto is_stored = [](Count source) { return source != none; };
  for (const std::vector<Pair>& group : pairs_) {
    for (auto [line, index, own, image] : group) {
      if (is_stored(own) && is_stored(image)) continue;
      if (is_stored(image)) std::swap(line, index);
      const std::string zeroed = survey(line, index, is_stored).zeroed_line();
      fail(ErrorKind::bad_input, "the matrix has the entry ", name_entry(compression_, line, index),
           " but not ", name_entry(compression_, index, line),
           zeroed.empty() ? "; give one triangle, or the whole of both" : zeroed);
    }
  }
}

double Mirrors::check_values(const Values& values, int threads) const {
  const auto value = [&](Count source) { return source == none ? 0 : values.entries[source]; };
  const auto scale = [&](Index i) {
    return std::sqrt(std::abs(value(diagonal_[i]) + values.shift));
  };
  std::vector<double> largest(pairs_.size());
  Workers(threads).for_each(static_cast<Index>(pairs_.size()), [&](Index group) {
    double of_group = 0;
    for (const auto& [line, index, own, image] : pairs_[group]) {
      if (value(own) == value(image)) continue;
      of_group =
          std::max(of_group, asymmetry_of(value(own), value(image), scale(line), scale(index)));
      if (of_group <= values.asymmetry) continue;
      const auto [row, column] = place_of(compression_, line, index);
      fail(ErrorKind::bad_input, describe({row, column, value(own), value(image)}),
           survey(line, index, [&](Count source) { return value(source) != 0; }).advice());
    }
    largest[group] = of_group;
  });
  return largest.empty() ? 0 : std::ranges::max(largest);
}

void Mirrors::fill_images(Scalar* values, int threads) const {
  Workers(threads).for_each(static_cast<Index>(pairs_.size()), [&](Index group) {
    for (const Pair& pair : pairs_[group]) {
      if (pair.own != none && pair.image != none) values[pair.image] = values[pair.own];
    }
  });
}

Mirrors::Places Mirrors::places() const {
  Places places;
  for (const std::vector<Pair>& group : pairs_) places.count += std::ssize(group);
  places.lists.resize(4 * places.count);
  Count last = places.count;
  for (const std::vector<Pair>& group : pairs_) {
    for (const auto& [line, index, own, image] : group) {
      Count k = own != none && image != none ? places.complete++ : --last;
      for (const Count place : {own, image, diagonal_[line], diagonal_[index]})
        places.lists[std::exchange(k, k + places.count)] = place;
    }
  }
  return places;
}

Count Mirrors::bytes() const {
  Count bytes = bytes_of(diagonal_);
  for (const std::vector<Pair>& group : pairs_) bytes += bytes_of(group);
  return bytes;
}

}  // namespace cholfact
