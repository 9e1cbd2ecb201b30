#pragma once

#include "support/buffer.hpp"
#include "support/values.hpp"
#include "support/view.hpp"

// Lets the CPU work on a caller's arrays that may lie in GPU memory.
namespace cholfact {

template <class Value>
BasicView<Value> view_of(BasicVectors<Value> vectors) {
  return {vectors.data, vectors.rows, vectors.columns, vectors.stride};
}

/// From and to either memory.
void copy_vectors(ConstVectors from, Vectors to);

/// The values in host memory: the given ones, or a copy.
class HostValues {
 public:
  explicit HostValues(const Values& given);

  [[nodiscard]] const Values& get() const { return values_; }

 private:
  Buffer copy_;
  Values values_;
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
