#pragma once

#include <cstdint>
#include <span>

#include "support/arithmetic.hpp"
#include "support/array.hpp"

namespace cholfact {

/// A hash of each compressed column or row of a pattern, by which a changed one is found without a
/// copy of the pattern.
class Fingerprint {
 public:
  /// The starts must be valid. The threads are as Options::threads counts them.
  Fingerprint(std::span<const Count> starts, std::span<const Index> indices, int threads);

  /// Throws a bad-input error unless this is the same pattern. `line` is "column" or "row", and the
  /// first one has the number `first`, from 0.
  void check(std::span<const Count> starts, std::span<const Index> indices, const char* line,
             Index first = 0) const;

  [[nodiscard]] Count bytes() const { return bytes_of(hashes_); }

 private:
  Array<std::uint64_t> hashes_;
  int threads_;
};

}  // namespace cholfact
