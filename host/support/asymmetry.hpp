#pragma once

#include <array>
#include <span>
#include <string>

#include "cholfact/types.hpp"

// Judges and explains the difference between two stored triangles.
namespace cholfact {

/// How far a_ij and a_ji may differ, relative to sqrt(|a_ii a_jj|).
constexpr Scalar symmetry_tolerance = 1e-10;
/// The same for values that were computed in floats.
constexpr Scalar symmetry_tolerance_of_floats = 1e-4;

/// That relative difference. The scales are the square roots. A NaN in either entry counts as
/// infinitely far, and one on the diagonal is left to the factorization, which names it.
Scalar asymmetry_of(Scalar value, Scalar image, Scalar row_scale, Scalar column_scale);

/// An entry that differs from its image in the other triangle.
struct Mismatch {
  Index row = 0;
  Index column = 0;
  Scalar value = 0;
  Scalar image = 0;
};

/// "the matrix is not symmetric: ...", without advice.
std::string describe(const Mismatch& mismatch);

/// Looks among a matrix's entries for the cause of a mismatch. The usual one is a boundary
/// condition that has zeroed a row but not its column. Neither triangle is then the matrix that the
/// user means, so to advise reading one would lead to a wrong answer.
class MismatchSurvey {
 public:
  MismatchSurvey(Index row, Index column) : lines_{row, column} {}

  /// Call for every entry that is not zero.
  void note(Index row, Index column);

  /// What has been seen, as zeros and ones, so that ranks can combine theirs by the maximum.
  [[nodiscard]] std::span<double> findings() { return seen_; }

  /// What to do about a zeroed row or column, starting with "; ". Empty if there is none.
  [[nodiscard]] std::string zeroed_line() const;

  /// That, or else the advice to name a triangle, for the interfaces in which one can.
  [[nodiscard]] std::string advice() const;

 private:
  /// Where something off the diagonal has been seen.
  enum Place { first_row, second_row, first_column, second_column, lower, upper, place_count };

  std::array<Index, 2> lines_;
  std::array<double, place_count> seen_{};
};

}  // namespace cholfact
