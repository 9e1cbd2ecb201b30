#include "batch_contender.hpp"

namespace cholfact::bench {
namespace {

Batch batch_for(const SymmetricMatrix& a, Index size) {
  Solver solver({.accel = Accel::on});
  solver.analyse(a);
  Batch batch(solver, size);
  if (!batch.accel().used) throw Error(ErrorKind::resource, batch.accel().reason);
  return batch;
}

class CholfactBatch final : public BatchContender {
 public:
  CholfactBatch(const SymmetricMatrix& a, const BatchArrays& arrays)
      : batch_(batch_for(a, arrays.size)),
        arrays_(arrays),
        n_(a.n),
        value_count_(a.values.size() * arrays.size) {}

  void factor() override { batch_.factorize({arrays_.values, value_count_}, {}, Memory::gpu); }
  void solve() override {
    batch_.solve({arrays_.b, n_, arrays_.size, n_, Memory::gpu},
                 {arrays_.x, n_, arrays_.size, n_, Memory::gpu});
  }

 private:
  Batch batch_;
  BatchArrays arrays_;
  Index n_;
  std::size_t value_count_;
};

}  // namespace

std::unique_ptr<BatchContender> analyse_batch(const SymmetricMatrix& a, const BatchArrays& arrays) {
  return std::make_unique<CholfactBatch>(a, arrays);
}

}  // namespace cholfact::bench
