#include "cpu/cpu_factor.hpp"

#include <mutex>
#include <utility>

#include "cpu/offloaded_front.hpp"
#include "cpu/rates.hpp"
#include "factor/blas.hpp"

namespace cholfact {
namespace {

/// Threads stay awake from one step to the next, and between the sweeps of a solve.
constexpr std::chrono::milliseconds patience{2};

constexpr Index fronts_per_task = 64;

}  // namespace

Multifrontal::Multifrontal(const AssemblyTree& tree, const CpuPlan& plan, Offloading offloading,
                           Profile* profile, const Kernels& kernels)
    : tree_(tree),
      plan_(plan),
      offloading_(offloading),
      kernels_(kernels),
      arena_(plan.arena_size, "the factor and its update matrices"),
      blocks_(tree, plan),
      pool_(plan.workers, patience),
      progress_(blocks_.counter_count),
      pivots_(tree),
      substitution_(host_factor(), &pool_, kernels),
      profile_(profile) {
  if (offloading_.gpu != nullptr) require_blas_buffers(pool_.workers());
  if (profile_ != nullptr) clocks_.emplace(tree.front_count());
}

Rates Multifrontal::rates() {
  const std::lock_guard lock(measuring_);
  if (!rates_) rates_ = measure_rates(pool_);
  return *rates_;
}

Pivots Multifrontal::factor(const Values& values, Meter* meter) {
  meter_ = meter;
  std::optional<SerialBlas> serial_blas;
  if (offloading_.gpu != nullptr) serial_blas.emplace();
  pivots_.reset();
  progress_.reset();
  const double seconds = seconds_of([&] {
    factor_subtrees(values);
    factor_top(values);
  });
  if (clocks_) clocks_->report(*profile_, seconds, pool_.workers());
  return is_lost() ? Pivots{} : pivots_.outcome();
}

void Multifrontal::copy_diagonal(Scalar* diagonal) const {
  for (Index f = 0; f < tree_.front_count(); ++f) {
    const Supernode& front = tree_.fronts[f];
    for (Index j = 0; j < front.width; ++j) {
      diagonal[front.first_column + j] = plan_.panels.places[f].entry(panels(), front, j, j);
    }
  }
}

FrontContext Multifrontal::context(const Values& values, int worker) {
  return {&tree_,        &plan_, &kernels_, values,
          arena_.data(), worker, &pivots_,  clocks_ ? &*clocks_ : nullptr};
}

void Multifrontal::factor_subtrees(const Values& values) {
  const Accelerator::Helpers nobody(offloading_.gpu, nullptr);
  pool_.for_each(static_cast<Index>(plan_.subtrees.size()), [&](Index s, int worker) {
    const FrontContext alone = context(values, worker);
    const Range fronts = plan_.subtrees[s];
    double flops = 0;
    for (Index f = fronts.begin; f < fronts.end && !pivots_.is_moot(f) && !is_lost(); ++f) {
      if (plan_.panels.places[f].is_tiled()) {
        factor_front(alone, f);
      } else {
        offload_front(alone, f, *offloading_.gpu, offloading_.block_size, nullptr);
      }
      flops += tree_.fronts[f].flops();
      if (meter_ != nullptr && flops > meter_->grain()) count_flops(std::exchange(flops, 0));
    }
    count_flops(flops);
  });
}

void Multifrontal::factor_top(const Values& values) {
  const Accelerator::Helpers helpers(offloading_.gpu, &pool_);
  const FrontContext together = context(values, 0);
  const auto is_moot = [&](Index f) { return pivots_.is_moot(f); };
  Index part = 0;
  for (std::size_t s = 0; s < plan_.steps.size() && !is_lost(); ++s) {
    const CpuPlan::Step& step = plan_.steps[s];
    const auto fronts = plan_.fronts_of(step);
    if (step.kind == CpuPlan::Step::Kind::streamed) {
      receive_part(part++, values);
    } else if (std::ranges::all_of(fronts, is_moot)) {
      continue;
    } else if (step.kind == CpuPlan::Step::Kind::offloaded) {
      offload_front(together, fronts.front(), *offloading_.gpu, offloading_.block_size, &pool_);
      count_flops(tree_.fronts[fronts.front()].flops());
    } else {
      const Range tasks = blocks_.of_step[s];
      double flops = 0;
      for (const Index f : fronts) flops += tree_.fronts[f].flops();
      // A task waits for earlier ones, so those that are left out must be the last.
      std::atomic<Index> next = tasks.begin;
      pool_.for_each(tasks.size(), [&](Index /*turn*/, int /*worker*/) {
        if (is_lost()) return;
        factor_block(together, blocks_.tasks[next++], progress_);
        count_flops(flops / tasks.size());
      });
    }
  }
}

void Multifrontal::receive_part(Index part, const Values& values) {
  StreamedParts& streamed = *offloading_.streamed;
  const StreamedLayout& layout = streamed.layouts()[part];
  if (pivots_.is_moot(layout.fronts.begin)) return;
  const Index failed =
      streamed.factor(part, values, panels() + plan_.streamed_offsets[part], pool_);
  if (failed != none) return pivots_.note_bad(failed);
  count_flops(
      total_flops(std::span(tree_.fronts).subspan(layout.fronts.begin, layout.fronts.size())));
  for (const StreamedLayout::Root& root : layout.roots) {
    streamed.fetch_update(part, root, arena_.data() + plan_.update_offset(root.front, 0));
  }
  pool_.for_each_piece(layout.fronts, fronts_per_task, [&](Range fronts) {
    for (Index f = fronts.begin; f < fronts.end; ++f) {
      const View diagonal = plan_.panels.places[f].in(panels(), tree_.fronts[f]).diagonal;
      pivots_.note(f, {0, diagonal.columns}, [&](Index j) { return diagonal(j, j); });
    }
  });
}

}  // namespace cholfact
