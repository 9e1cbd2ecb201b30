#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <cstddef>
#include <vector>

#include "dense/block.hpp"
#include "runtime/cuda.hpp"

namespace accel {

/// The memory that a plan gives the libraries on one stream.
struct Workspace {
  /// The device memory that the reservations need.
  [[nodiscard]] std::size_t device_bytes() const;

  std::byte* device = nullptr;
  std::size_t solver_bytes = 0;
  std::vector<std::byte> host;
};

/// cuBLAS and cuSOLVER on one stream. With handles and a workspace to itself, a stream's results do
/// not depend on what the others do.
class Libraries {
 public:
  explicit Libraries(cudaStream_t stream);

  /// Makes room for `cholesky` of a matrix of this shape.
  void reserve(Block a, Workspace& workspace) const;

  /// The workspace serves the calls that follow.
  void use(Workspace& workspace);

  /// Factors the lower triangle. Returns LAPACK's `info`, which is in device memory.
  const int* cholesky(Block a);

  /// c -= a b^T.
  void subtract_outer(Block a, Block b, Block c);

  /// c -= a a^T, in the lower triangle.
  void subtract_outer_lower(Block a, Block c);

 private:
  Handle<cublasHandle_t, cublasDestroy> blas_;
  Handle<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Workspace* workspace_ = nullptr;
};

}  // namespace accel
