#include "numeric/multifrontal.hpp"

#include <cmath>
#include <mutex>

#include "numeric/blas.hpp"

namespace cholfact {

Multifrontal::Multifrontal(const AssemblyTree& tree, const CpuPlan& plan, Offloading offloading,
                           Profile* profile)
    : tree_(tree),
      plan_(plan),
      offloading_(offloading),
      panels_(plan.panels.size, "the factor"),
      workspace_(plan.workspace_size, "the update matrices, beside the factor"),
      pool_(plan.workers),
      profile_(profile) {
  if (profile_ != nullptr) clocks_.emplace(tree.front_count());
}

Rates Multifrontal::rates() {
  const std::lock_guard lock(measuring_);
  if (!rates_) rates_ = measure_rates(pool_);
  return *rates_;
}

// Every front before the first bad pivot is factored, whatever fails elsewhere, so the column that
// is reported does not depend on timing.
Pivots Multifrontal::factor(std::span<const Scalar> values) {
  const SerialBlas serial_blas;
  Index first_failure = 0;
  const double seconds =
      seconds_of([&] { first_failure = factor_top(values, factor_subtrees(values)); });
  if (clocks_) clocks_->report(*profile_, seconds, pool_.workers());
  if (is_lost()) return {};
  return first_failure < tree_.n() ? Pivots{first_failure, 0} : Pivots{none, logdet()};
}

FrontContext Multifrontal::context(std::span<const Scalar> values, int worker, ThreadPool* pool) {
  return {&tree_, &plan_, values,          panels_.data(),         workspace_.data(),
          worker, pool,   offloading_.gpu, offloading_.block_size, clocks_ ? &*clocks_ : nullptr};
}

Index Multifrontal::factor_subtrees(std::span<const Scalar> values) {
  const Accelerator::Helpers nobody(offloading_.gpu, nullptr);
  Index first_failure = tree_.n();
  std::mutex failure_mutex;
  pool_.for_each(static_cast<Index>(plan_.subtrees.size()), [&](Index s, int worker) {
    const FrontContext alone = context(values, worker, nullptr);
    Index failed = none;
    const Range fronts = plan_.subtrees[s];
    for (Index f = fronts.begin; f < fronts.end && failed == none && !is_lost(); ++f) {
      failed = factor_front(alone, f);
    }
    const std::lock_guard lock(failure_mutex);
    if (failed != none) first_failure = std::min(first_failure, failed);
  });
  return first_failure;
}

Index Multifrontal::factor_top(std::span<const Scalar> values, Index first_failure) {
  const Accelerator::Helpers helpers(offloading_.gpu, &pool_);
  const FrontContext together = context(values, 0, &pool_);
  StreamedParts* const streamed = offloading_.streamed;
  const auto parts = streamed != nullptr ? streamed->layouts() : std::span<const StreamedLayout>();

  Index part = 0;
  for (auto next = plan_.top.begin(); next != plan_.top.end() && !is_lost();) {
    const bool streams =
        streamed != nullptr && part < std::ssize(parts) && *next >= parts[part].fronts.begin;
    const Index f = streams ? parts[part].fronts.begin : *next;
    if (tree_.fronts[f].first_column > first_failure) break;
    next += streams ? std::ssize(parts[part].roots) : 1;
    const Index failed =
        streams ? receive_part(*streamed, part++, values) : factor_front(together, f);
    if (failed != none) return std::min(first_failure, failed);
  }
  return first_failure;
}

Index Multifrontal::receive_part(StreamedParts& streamed, Index part,
                                 std::span<const Scalar> values) {
  const Index failed =
      streamed.factor(part, values, panels() + plan_.streamed_offsets[part], pool_);
  if (failed != none) return failed;
  for (const StreamedLayout::Root& root : streamed.layouts()[part].roots) {
    streamed.fetch_update(part, root, workspace_.data() + plan_.update_offset(root.front, 0));
  }
  return none;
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
