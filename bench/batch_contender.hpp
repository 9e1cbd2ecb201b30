#pragma once

#include <memory>

#include "cholfact/cholfact.hpp"

namespace cholfact::bench {

/// They lie on the GPU, one member's after another's.
struct BatchArrays {
  Index size;
  Scalar* values;
  Scalar* b;
  Scalar* x;
};

/// A solver of batches. Its calls wait for the GPU.
class BatchContender {
 public:
  BatchContender() = default;
  BatchContender(const BatchContender&) = delete;
  BatchContender& operator=(const BatchContender&) = delete;
  virtual ~BatchContender() = default;

  virtual void factor() = 0;
  virtual void solve() = 0;
};

/// Each program that measure_batch.cpp is part of defines it.
std::unique_ptr<BatchContender> analyse_batch(const SymmetricMatrix& a, const BatchArrays& arrays);

}  // namespace cholfact::bench
