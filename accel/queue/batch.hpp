#pragma once

#include <span>
#include <vector>

#include "context.hpp"
#include "runtime/launch.hpp"

namespace accel {

/// The launches of some operations. The context's device must be current in every call.
class Batch {
 public:
  /// The operations must have passed read_operations, and the context must outlive this object.
  Batch(Context& context, std::span<const accel_operation> operations);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// Graphs are built on the second run, so work that is done only once does not pay for them.
  void run(cudaStream_t stream);

  [[nodiscard]] Context& context() const { return context_; }

 private:
  void add(const accel_operation& op);
  [[nodiscard]] int blocks_for(const Job& job) const;
  void add_signed_factorization(const accel_operation& op);
  void add_substitution(const accel_operation& op);
  void build_graphs();

  Context& context_;
  JobKernel job_kernel_;
  std::vector<Launch> launches_;
  std::vector<RunnableGraph> graphs_;
  int runs_ = 0;
};

}  // namespace accel
