#pragma once

#include "analysis/input/fingerprint.hpp"
#include "support/view.hpp"

namespace cholfact {

/// What a solver remembers of the arrays that its process gave it. One process gives all of A, and
/// an MPI rank some consecutive rows. Its values and its vectors then belong to the same rows.
struct OwnRows {
  /// The order of the whole matrix.
  Index n = 0;
  Range rows;
  Count value_count = 0;
  Fingerprint fingerprint;
  /// "row" or "column", for messages. In a symmetric matrix, columns serve as rows.
  const char* line = "column";
  /// From which messages count.
  int base = 1;
};

}  // namespace cholfact
