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

std::size_t Workspace::device_bytes() const {
  return solver_start + solver_bytes;
}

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

void Libraries::reserve(Block a, Workspace& workspace) const {
  std::size_t on_device = 0;
  std::size_t on_host = 0;
  check(cusolverDnXpotrf_bufferSize(solver_.get(), nullptr, CUBLAS_FILL_MODE_LOWER, a.rows,
                                    CUDA_R_64F, a.data, a.stride, CUDA_R_64F, &on_device,
                                    &on_host));
  workspace.solver_bytes = std::max(workspace.solver_bytes, on_device);
  workspace.host.resize(std::max(workspace.host.size(), on_host));
}

void Libraries::use(Workspace& workspace) {
  workspace_ = &workspace;
  check(cublasSetWorkspace(blas_.get(), workspace.device, blas_bytes));
}

const int* Libraries::cholesky(Block a) {
  Workspace& own = *workspace_;
  int* const info = reinterpret_cast<int*>(own.device + blas_bytes);
  check(cusolverDnXpotrf(solver_.get(), nullptr, CUBLAS_FILL_MODE_LOWER, a.rows, CUDA_R_64F, a.data,
                         a.stride, CUDA_R_64F, own.device + solver_start, own.solver_bytes,
                         own.host.data(), own.host.size(), info));
  return info;
}

void Libraries::subtract_outer(Block a, Block b, Block c) {
  check(cublasDgemm(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.columns, a.columns, &minus_one,
                    a.data, a.stride, b.data, b.stride, &one, c.data, c.stride));
}

void Libraries::subtract_outer_lower(Block a, Block c) {
  check(cublasDsyrk(blas_.get(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, c.rows, a.columns, &minus_one,
                    a.data, a.stride, &one, c.data, c.stride));
}

}  // namespace accel
