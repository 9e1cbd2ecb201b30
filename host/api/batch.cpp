#include "api/batch_core.hpp"
#include "support/text.hpp"

namespace cholfact {

class Batch::State final : public BatchCore {
 public:
  using BatchCore::BatchCore;
};

Batch::Batch(const Solver& solver, Index size) {
  const Entered entered(solver.analysed());
  state_ = std::make_unique<State>(solver.analysed(), size);
}

Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Batch::State& Batch::state() const {
  if (!state_) fail(ErrorKind::other, "the batch has been moved from");
  return *state_;
}

void Batch::factorize(std::span<const Scalar> values, std::span<const Scalar> shifts,
                      Memory memory) {
  Entered(state())->factorize(values, shifts, memory);
}

void Batch::solve(ConstVectors b, Vectors x) {
  Entered(state())->solve(b, x);
}

void Batch::set_stream(void* stream) {
  Entered(state())->set_stream(stream);
}

std::vector<Outcome> Batch::outcomes() {
  return Entered(state())->outcomes();
}

AccelStatistics Batch::accel() const {
  return Entered(state())->accel();
}

}  // namespace cholfact
