#include "analysis/ordering/effort.hpp"

#include <utility>

namespace cholfact {
namespace {

/// What a factorization does while a search on the host's cores covers one arc.
constexpr double gpu_flops_per_arc = 4e6;
constexpr double cpu_flops_per_arc = 4e4;

/// Few analyses serve only one, and a smaller factor also saves memory.
constexpr double factorizations = 4;

}  // namespace

Effort::Effort(const Options& options, IsForGpu is_for_gpu)
    : effort_(options.ordering_effort), is_for_gpu_(std::move(is_for_gpu)) {
  if (options.ordering == Ordering::nd && effort_ == OrderingEffort::automatic) {
    effort_ = OrderingEffort::best;
  }
}

// Asking about the GPU waits for CUDA to start, so it comes last.
bool Effort::pays_for(Attempt attempt, FactorSize so_far) const {
  const double saved = factorizations * attempt.gain * so_far.cost();
  if (is_best() || saved > gpu_flops_per_arc * attempt.arcs) return true;
  return effort_ == OrderingEffort::automatic && saved > cpu_flops_per_arc * attempt.arcs &&
         !(is_for_gpu_ && is_for_gpu_(so_far.flops));
}

}  // namespace cholfact
