#pragma once

#include "analysis/input/mirrors.hpp"
#include "cholfact/matrix.hpp"

namespace cholfact {

/// Where an entry's index lies, seen from its line's number. The diagonal is on both sides.
enum class Side { before, after };

inline bool lies_on(Side side, Index line, Index index) {
  return side == Side::after ? index >= line : index <= line;
}

/// What some lines hold.
struct Survey {
  void merge(const Survey& other) {
    has_before |= other.has_before;
    has_after |= other.has_after;
    falls |= other.falls;
  }

  /// Whether they are the columns of the triangle that the solver works on, as they stand.
  [[nodiscard]] bool is_sorted_lower() const { return !has_before && !falls; }
  [[nodiscard]] bool must_agree(Format format) const {
    return format.triangle == Triangle::automatic && has_before && has_after;
  }

  bool has_before = false;
  bool has_after = false;
  /// Whether the indices of some line do not increase.
  bool falls = false;
};

Survey survey_of(std::span<const Count> start, std::span<const Index> indices, Index first_line,
                 Workers& workers);

/// Throws a bad-input error if the format names a triangle, and only the other is there.
Side side_to_read(const Survey& survey, Format format);

/// Sorts a column's rows with their sources. Returns a row that it has twice, or `none`.
Index sort_column(std::span<Index> rows, std::span<Count> sources,
                  std::vector<std::pair<Index, Count>>& scratch);

/// What the solver reads of a caller's matrix, as the lower triangle that it works on.
struct ReadTriangle {
  SymmetricMatrix pattern;
  /// For each entry of the pattern, its index among the caller's values. Empty if that is its own.
  std::vector<Count> sources;
  /// Empty unless both triangles are stored and must agree.
  Mirrors mirrors;
};

/// Of two triangles that must agree, it reads the one whose indices are not below their lines',
/// which takes no transposing. The format's base is not used.
ReadTriangle read_triangle(Compressed lines, Format format, Workers& workers);

}  // namespace cholfact
