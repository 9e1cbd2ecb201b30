#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <cstddef>
#include <vector>

#include "plan/descriptors.hpp"
#include "runtime/cuda.hpp"

namespace accel {

/// A column-major matrix in device memory.
struct DeviceView {
  Scalar* data;
  int rows;
  int columns;
  int stride;
};

/// cuBLAS and cuSOLVER on one stream. With handles and a workspace to itself, a stream's results do
/// not depend on what the others do.
class Libraries {
 public:
  explicit Libraries(cudaStream_t stream);

  /// Makes room for `cholesky` of a matrix of this shape.
  void reserve(DeviceView a);

  /// The device memory that the reservations need, and where it is. Call these after `reserve`.
  [[nodiscard]] std::size_t workspace_bytes() const;
  void set_workspace(std::byte* workspace);

  /// Factors the lower triangle. Returns LAPACK's `info`, which is in device memory.
  const int* cholesky(DeviceView a);

  /// c -= a b^T.
  void subtract_outer(DeviceView a, DeviceView b, DeviceView c);

  /// c -= a a^T, in the lower triangle.
  void subtract_outer_lower(DeviceView a, DeviceView c);

 private:
  Handle<cublasHandle_t, cublasDestroy> blas_;
  Handle<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  std::byte* workspace_ = nullptr;
  std::size_t solver_bytes_ = 0;
  std::vector<std::byte> host_workspace_;
};

}  // namespace accel
