#pragma once

#include "analysis/input/compressed.hpp"
#include "comm/communicator.hpp"
#include "support/asymmetry.hpp"
#include "support/values.hpp"

namespace cholfact::mpi {

/// Compares the values of a matrix that stores both triangles, whose lines are spread over the
/// ranks. Its pattern must be symmetric.
///
/// Each entry's place and value are hashed, and the hashes of one triangle are taken from those of
/// the other. The total over the ranks is 0 if they are exactly alike. Only otherwise does each
/// entry travel to the rank that has its image.
struct SpreadMirrors {
  /// Collective. Returns the largest asymmetry of A + shift I. Unless `may_differ`, it throws a
  /// bad-input error if that is beyond rounding. The values lie in host memory.
  [[nodiscard]] double check(const Communicator& communicator, const Values& values,
                             int threads) const;

  [[nodiscard]] Count bytes() const { return bytes_of(lines.start, lines.indices, first_lines); }

  /// This rank's.
  Compressed lines;
  /// For each rank, and one past the last.
  std::vector<Count> first_lines;
  Compression compression = Compression::rows;
  bool may_differ = false;
};

}  // namespace cholfact::mpi
