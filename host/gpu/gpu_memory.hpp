#pragma once

#include "support/buffer.hpp"
#include "support/values.hpp"
#include "support/view.hpp"

// Lets the CPU work on a caller's arrays that may lie in GPU memory.
namespace cholfact {

/// From and to either memory.
void copy_vectors(ConstVectors from, Vectors to);

/// A caller's values, and their copy in host memory once one has been needed.
class StagedValues {
 public:
  explicit StagedValues(const Values& given) : given_(given) {}

  [[nodiscard]] const Values& given() const { return given_; }

  /// Only the first call can throw.
  Values on_host();

 private:
  Values given_;
  Buffer copy_;
};

/// The vectors of a solve in host memory. One copy stands in for b, for x or for both.
class HostVectors {
 public:
  HostVectors(ConstVectors given_b, Vectors given_x);
  /// For reading alone.
  explicit HostVectors(ConstVectors given_b) : HostVectors(given_b, {}) {}

  /// Brings x to where the caller wants it.
  void deliver() const;

  ConstView b;
  View x;

 private:
  Buffer copy_;
  Vectors destination_;
};

}  // namespace cholfact
