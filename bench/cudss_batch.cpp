#include "batch_contender.hpp"
#include "cudss_session.hpp"

namespace cholfact::bench {
namespace {

/// Its uniform batch.
class CudssBatch final : public BatchContender {
 public:
  CudssBatch(const SymmetricMatrix& a, BatchArrays arrays)
      : session_(a, CUDSS_MTYPE_SPD, arrays.values, copies_),
        b_(session_.describe(a.n, 1, arrays.b)),
        x_(session_.describe(a.n, 1, arrays.x)) {
    check(cudssConfigSet(session_.config, CUDSS_CONFIG_UBATCH_SIZE, &arrays.size,
                         sizeof arrays.size));
    session_.execute(CUDSS_PHASE_ANALYSIS, b_, x_);
  }

  void factor() override { session_.execute(session_.next_factorization(), b_, x_); }
  void solve() override { session_.execute(CUDSS_PHASE_SOLVE, b_, x_); }

 private:
  GpuCopies copies_;
  CudssSession session_;
  cudssMatrix_t b_;
  cudssMatrix_t x_;
};

}  // namespace

std::unique_ptr<BatchContender> analyse_batch(const SymmetricMatrix& a, const BatchArrays& arrays) {
  return std::make_unique<CudssBatch>(a, arrays);
}

}  // namespace cholfact::bench
