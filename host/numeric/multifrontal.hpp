#pragma once

#include <span>

#include "plan/cpu_plan.hpp"
#include "support/buffer.hpp"
#include "support/thread_pool.hpp"

namespace cholfact {

/// How a factorization ended.
struct Pivots {
  /// The first column of L whose pivot is not positive and finite, or `none`.
  Index failed_column = none;
  double logdet = 0;
};

/// The threaded multifrontal factorization. It takes its memory and threads once, and reuses them
/// for each set of values. The tree and the plan must outlive it.
class Multifrontal {
 public:
  Multifrontal(const AssemblyTree& tree, const CpuPlan& plan);

  Pivots factor(std::span<const Scalar> values);

  /// The factor, laid out as the plan's `panels` say.
  [[nodiscard]] Scalar* panels() const { return panels_.data(); }

  /// The lower triangle is what a root leaves for the boundary.
  [[nodiscard]] ConstView update_of(Index root) const {
    const Index m = tree_.fronts[root].below;
    return {workspace_.data() + plan_.update_offset(root, 0), m, m, m};
  }

 private:
  [[nodiscard]] double logdet() const;

  const AssemblyTree& tree_;
  const CpuPlan& plan_;
  Buffer panels_;
  Buffer workspace_;
  ThreadPool pool_;
};

}  // namespace cholfact
