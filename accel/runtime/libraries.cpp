#include "runtime/libraries.hpp"

#include <algorithm>

namespace accel {
namespace {

/// The workspace holds cuBLAS's part, at the size that its manual gives for Hopper, then `info`,
/// then cuSOLVER's part.
constexpr std::size_t blas_bytes = std::size_t{32} << 20;
constexpr std::size_t solver_start = blas_bytes + 256;

constexpr Scalar one = 1;
constexpr Scalar minus_one = -1;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Failure(ACCEL_FAILED, std::string("cuBLAS failed: ") + cublasGetStatusString(status));
  }
}

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw Failure(ACCEL_FAILED, "cuSOLVER failed with status " + std::to_string(status));
  }
}

}  // namespace

Libraries::Libraries(cudaStream_t stream) {
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  blas_.reset(blas);
  // This resets the workspace, so it comes first and is never called again.
  check(cublasSetStream(blas, stream));

  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver));
  solver_.reset(solver);
  check(cusolverDnSetStream(solver, stream));
}

void Libraries::reserve(DeviceView a) {
  std::size_t on_device = 0;
  std::size_t on_host = 0;
  check(cusolverDnXpotrf_bufferSize(solver_.get(), nullptr, CUBLAS_FILL_MODE_LOWER, a.rows,
                                    CUDA_R_64F, a.data, a.stride, CUDA_R_64F, &on_device,
                                    &on_host));
  solver_bytes_ = std::max(solver_bytes_, on_device);
  host_workspace_.resize(std::max(host_workspace_.size(), on_host));
}

std::size_t Libraries::workspace_bytes() const {
  return solver_start + solver_bytes_;
}

void Libraries::set_workspace(std::byte* workspace) {
  workspace_ = workspace;
  check(cublasSetWorkspace(blas_.get(), workspace, blas_bytes));
}

const int* Libraries::cholesky(DeviceView a) {
  int* const info = reinterpret_cast<int*>(workspace_ + blas_bytes);
  check(cusolverDnXpotrf(solver_.get(), nullptr, CUBLAS_FILL_MODE_LOWER, a.rows, CUDA_R_64F, a.data,
                         a.stride, CUDA_R_64F, workspace_ + solver_start, solver_bytes_,
                         host_workspace_.data(), host_workspace_.size(), info));
  return info;
}

void Libraries::subtract_outer(DeviceView a, DeviceView b, DeviceView c) {
  check(cublasDgemm(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.columns, a.columns, &minus_one,
                    a.data, a.stride, b.data, b.stride, &one, c.data, c.stride));
}

void Libraries::subtract_outer_lower(DeviceView a, DeviceView c) {
  check(cublasDsyrk(blas_.get(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, c.rows, a.columns, &minus_one,
                    a.data, a.stride, &one, c.data, c.stride));
}

}  // namespace accel
