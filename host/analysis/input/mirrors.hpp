#pragma once

#include <span>
#include <vector>

#include "analysis/input/compressed.hpp"
#include "support/asymmetry.hpp"
#include "support/values.hpp"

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
  double check_values(const Values& values, int threads) const;

  /// Gives each entry of the triangle that is not read the value of its image, if it has one.
  void fill_images(Scalar* values, int threads) const;

  /// As accel_compare takes them. The first `complete` pairs have both of their entries.
  struct Places {
    std::vector<Count> lists;
    Count count = 0;
    Count complete = 0;
  };
  [[nodiscard]] Places places() const;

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
