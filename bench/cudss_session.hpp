#pragma once

#include <cudss.h>

#include <stdexcept>
#include <utility>

#include "cholfact/matrix.hpp"
#include "gpu_copies.hpp"

namespace cholfact::bench {

inline void check(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS) {
    throw std::runtime_error("cuDSS failed with status " + std::to_string(status));
  }
}

/// The handles of cuDSS for one pattern, with its defaults and its threaded analysis.
class CudssSession {
 public:
  /// The values lie on the GPU, where it puts the pattern too.
  CudssSession(const SymmetricMatrix& a, cudssMatrixType_t type, Scalar* values,
               GpuCopies& copies) {
    const std::vector<int> start(a.column_start.begin(), a.column_start.end());
    int* const device_start = copies.allocate<int>(start.size());
    int* const device_rows = copies.allocate<int>(a.rows.size());
    copies.upload(start, device_start);
    copies.upload(a.rows, device_rows);
    check(cudssCreate(&handle));
    check(cudssSetThreadingLayer(handle, CUDSS_THREADING_LAYER));
    check(cudssConfigCreate(&config));
    check(cudssDataCreate(handle, &data));
    // The lower triangle by columns is the upper triangle by rows.
    check(cudssMatrixCreateCsr(&matrices_.emplace_back(), a.n, a.n, std::ssize(a.rows),
                               device_start, nullptr, device_rows, values,
#if CUDSS_VERSION_MAJOR >= 1
                               CUDA_R_32I,
#endif
                               CUDA_R_32I, CUDA_R_64F, type, CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO));
  }
  CudssSession(const CudssSession&) = delete;
  CudssSession& operator=(const CudssSession&) = delete;

  ~CudssSession() {
    for (cudssMatrix_t matrix : matrices_) cudssMatrixDestroy(matrix);
    cudssDataDestroy(handle, data);
    cudssConfigDestroy(config);
    cudssDestroy(handle);
  }

  cudssMatrix_t describe(Index rows, Index columns, Scalar* values) {
    check(cudssMatrixCreateDn(&matrices_.emplace_back(), rows, columns, rows, values, CUDA_R_64F,
                              CUDSS_LAYOUT_COL_MAJOR));
    return matrices_.back();
  }

  void execute(cudssPhase_t phase, cudssMatrix_t b, cudssMatrix_t x) {
    check(cudssExecute(handle, phase, config, data, matrices_.front(), x, b));
    check(cudaDeviceSynchronize());
  }

  cudssPhase_t next_factorization() {
    return std::exchange(is_factored_, true) ? CUDSS_PHASE_REFACTORIZATION
                                             : CUDSS_PHASE_FACTORIZATION;
  }

  cudssHandle_t handle = nullptr;
  cudssConfig_t config = nullptr;
  cudssData_t data = nullptr;

 private:
  /// A comes first.
  std::vector<cudssMatrix_t> matrices_;
  bool is_factored_ = false;
};

}  // namespace cholfact::bench
