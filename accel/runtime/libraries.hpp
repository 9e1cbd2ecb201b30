#pragma once

#include "dense/job.hpp"
#include "runtime/cuda.hpp"

namespace accel {

/// cuBLAS and cuSOLVER, on one stream. Each is loaded when a job first calls for it, and is never
/// needed: without it our own kernels do the job.
class Libraries {
 public:
  explicit Libraries(cudaStream_t stream) : stream_(stream) {}
  Libraries(const Libraries&) = delete;
  Libraries& operator=(const Libraries&) = delete;
  ~Libraries();

  /// Whether a library is there, and is quicker at a job of this shape. The job is a product, or a
  /// factorization of any size.
  [[nodiscard]] bool takes(const Job& job);

  /// Queues a job that it takes.
  void run(const Job& job);

 private:
  /// A library's handle, which is null if it could not be made.
  struct Session {
    bool was_tried = false;
    void* handle = nullptr;
  };

  [[nodiscard]] bool has_room_to_factor(Block a);
  void multiply(const Job& job) const;
  void factor(Block a) const;

  cudaStream_t stream_;
  Session blas_;
  Session solver_;
  /// cuSOLVER's status, and then its workspace.
  Handle<void*, cudaFree> scratch_;
  int scratch_size_ = 0;
};

}  // namespace accel
