#include "numeric/multifrontal.hpp"

#include <cmath>
#include <mutex>

#include "numeric/blas.hpp"
#include "numeric/front.hpp"

namespace cholfact {

Multifrontal::Multifrontal(const AssemblyTree& tree, const CpuPlan& plan)
    : tree_(tree),
      plan_(plan),
      panels_(plan.panels.size, "the factor"),
      workspace_(plan.workspace_size, "the update matrices, beside the factor"),
      pool_(plan.workers) {}

Pivots Multifrontal::factor(std::span<const Scalar> values) {
  const SerialBlas serial_blas;
  const auto context = [&](int worker, ThreadPool* pool) {
    return FrontContext{&tree_, &plan_, values, panels_.data(), workspace_.data(), worker, pool};
  };

  // Every front before the first bad pivot is factored, whatever fails elsewhere, so the column
  // that is reported does not depend on timing.
  Index first_failure = tree_.n();
  std::mutex failure_mutex;
  const auto succeeds = [&](const FrontContext& own, Index f) {
    const Index failed = factor_front(own, f);
    if (failed == none) return true;
    const std::lock_guard lock(failure_mutex);
    first_failure = std::min(first_failure, failed);
    return false;
  };

  pool_.for_each(static_cast<Index>(plan_.subtrees.size()), [&](Index s, int worker) {
    const FrontContext alone = context(worker, nullptr);
    for (Index f = plan_.subtrees[s].begin; f < plan_.subtrees[s].end; ++f) {
      if (!succeeds(alone, f)) break;
    }
  });
  const FrontContext together = context(0, &pool_);
  for (const Index f : plan_.top) {
    if (tree_.fronts[f].first_column > first_failure || !succeeds(together, f)) break;
  }
  return first_failure < tree_.n() ? Pivots{first_failure, 0} : Pivots{none, logdet()};
}

double Multifrontal::logdet() const {
  long double sum = 0;
  for (Index f = 0; f < tree_.front_count(); ++f) {
    const View diagonal = plan_.panels.places[f].in(panels(), tree_.fronts[f]).diagonal;
    for (Index j = 0; j < diagonal.columns; ++j) sum += std::log(diagonal(j, j));
  }
  return static_cast<double>(2 * sum);
}

}  // namespace cholfact
