#include "support/asymmetry.hpp"

#include <cmath>
#include <limits>

#include "support/numbering.hpp"
#include "support/text.hpp"

namespace cholfact {

Scalar asymmetry_of(Scalar value, Scalar image, Scalar row_scale, Scalar column_scale) {
  if (value == image || !std::isfinite(row_scale) || !std::isfinite(column_scale)) return 0;
  const Scalar relative = std::abs(value - image) / row_scale / column_scale;
  return std::isnan(relative) ? std::numeric_limits<Scalar>::infinity() : relative;
}

std::string describe(const Mismatch& mismatch) {
  const Count i = numbered(mismatch.row);
  const Count j = numbered(mismatch.column);
  return text("the matrix is not symmetric: the entry (", i, ", ", j, ") is ", mismatch.value,
              " but (", j, ", ", i, ") is ", mismatch.image);
}

void MismatchSurvey::note(Index row, Index column) {
  if (row == column) return;
  for (const int k : {0, 1}) {
    if (row == lines_[k]) seen_[first_row + k] = 1;
    if (column == lines_[k]) seen_[first_column + k] = 1;
  }
  seen_[row > column ? lower : upper] = 1;
}

std::string MismatchSurvey::zeroed_line() const {
  for (const int k : {0, 1}) {
    if (seen_[first_row + k] != 0) continue;
    const Count line = numbered(lines_[k]);
    return text("; row ", line, " is zero off the diagonal, as for a fixed value, but column ",
                line, " is not: move that column's terms to the right-hand side, and zero it too");
  }
  for (const int k : {0, 1}) {
    if (seen_[first_column + k] != 0) continue;
    const Count line = numbered(lines_[k]);
    return text("; column ", line, " is zero off the diagonal, as for a fixed value, but row ",
                line, " is not: zero that too, and put the value in the right-hand side");
  }
  return {};
}

std::string MismatchSurvey::advice() const {
  // An empty triangle leaves zeroed lines too.
  if (seen_[lower] == 0 || seen_[upper] == 0) {
    return text(
        "; all of the ", seen_[lower] == 0 ? "lower" : "upper",
        " triangle is zero: if the other stands for both, name it; if rows were zeroed for "
        "fixed values, move their columns' terms to the right-hand side, and zero those too");
  }
  const std::string zeroed = zeroed_line();
  return zeroed.empty() ? "; if one triangle is meant to stand for both, name it" : zeroed;
}

}  // namespace cholfact
