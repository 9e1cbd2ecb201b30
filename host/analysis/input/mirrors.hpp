#pragma once

#include <span>
#include <vector>

#include "analysis/input/compressed.hpp"
#include "support/asymmetry.hpp"

namespace cholfact {

struct ReadTriangle;

/// Pairs each entry of a matrix that stores both triangles with its image in the other.
class Mirrors {
 public:
  Mirrors() = default;

  /// `after` is the triangle whose indices are not below their lines'.
  Mirrors(const ReadTriangle& after, const ReadTriangle& before, Compression compression,
          Workers& workers);

  [[nodiscard]] bool empty() const { return pairs_.empty(); }

  /// Throws a bad-input error unless the pattern is symmetric.
  void check_pattern() const;

  /// The same for the values of A + shift I, within rounding. An entry without an image has 0
  /// there. Returns the largest asymmetry.
  double check_values(std::span<const Scalar> values, Scalar shift, int threads) const;

  /// Gives each entry of the triangle that is not read the value of its image, if it has one.
  void fill_images(Scalar* values, int threads) const;

  [[nodiscard]] Count bytes() const;

 private:
  struct Pair {
    /// The first is the lesser.
    Index line;
    Index index;
    /// Among the values: that entry and its image. Either may be `none`.
    Count own;
    Count image;
  };

  /// Shows the survey the entries for whose source is_nonzero holds.
  template <class IsNonzero>
  MismatchSurvey survey(Index line, Index index, const IsNonzero& is_nonzero) const;

  Compression compression_ = Compression::columns;
  /// In groups, each a task's.
  std::vector<std::vector<Pair>> pairs_;
  /// For each row, its diagonal entry among the values, or `none`.
  std::vector<Count> diagonal_;
};

}  // namespace cholfact
