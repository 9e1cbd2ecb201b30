#pragma once

#include "analysis/input/mirrors.hpp"
#include "cholfact/matrix.hpp"

namespace cholfact {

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
