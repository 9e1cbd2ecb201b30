#include "cpu/cpu_factor.hpp"

#include <utility>

#include "cpu/offloaded_front.hpp"
#include "cpu/signed_front.hpp"
#include "factor/blas.hpp"

namespace cholfact {
namespace {

/// Threads stay awake from one step to the next, and between the sweeps of a solve.
constexpr Patience patience{2000};

constexpr Index fronts_per_task = 64;

}  // namespace

CpuFactor::CpuFactor(const AssemblyTree& tree, const CpuPlan& plan, Offloading offloading,
                     Profile* profile, const Kernels& kernels, Storage storage)
    : TreeFactor(tree, plan.workers),
      plan_(plan),
      offloading_(offloading),
      kernels_(kernels),
      arena_(plan.arena_doubles(storage), "the factor and its update matrices"),
      scales_(storage == Storage::floats
                  ? Buffer(Count{tree.n()} + tree.boundary + 1, "the scales of the rows")
                  : Buffer()),
      blocks_(plan.block_tasks(tree)),
      team_(plan.workers, patience),
      progress_(blocks_.counter_count),
      pivots_(tree, plan.workers),
      substitution_(panels(), plan.solves, plan.crowds, team_, kernels),
      profile_(profile) {
  if (offloading_.dense != nullptr) require_blas_buffers(team_.size());
  if (profile_ != nullptr) clocks_.emplace(tree.front_count());
}

Pivots CpuFactor::factor(const Values& values, Meter& meter) {
  std::optional<SerialBlas> serial_blas;
  if (offloading_.dense != nullptr) serial_blas.emplace();
  if (offloading_.dense != nullptr && values.pivoting != nullptr && !signed_scratch_.allocated()) {
    signed_scratch_ = Buffer(team_.size() * signed_scratch_size, "offloading signed fronts");
  }
  pivots_.reset(values);
  substitution_.take_signs(pivots_.signs());
  progress_.reset();
  meter.start();
  const double seconds = seconds_of([&] {
    if (is_single()) find_scales(values);
    with_real(is_single() ? Storage::floats : Storage::doubles, [&]<class Real>(Real) {
      factor_subtrees<Real>(values, meter);
      factor_top<Real>(values, meter);
    });
  });
  if (clocks_) clocks_->report(*profile_, seconds, team_.size());
  meter.throw_if_stopped();
  return pivots_.outcome();
}

void CpuFactor::adopt(const Values& values) {
  pivots_.reset(values);
  if (values.pivoting != nullptr) pivots_.take_signs(panels());
  substitution_.take_signs(pivots_.signs());
}

void CpuFactor::copy_diagonal(Scalar* diagonal) {
  const HostPanels l = panels();
  for (Index f = 0; f < tree().front_count(); ++f) {
    const Supernode& front = tree().fronts[f];
    for (Index j = 0; j < front.width; ++j) {
      diagonal[tree().permutation[front.first_column + j]] = l.entry(f, j, j);
    }
  }
}

template <class Real>
BasicFrontContext<Real> CpuFactor::context(const Values& values, int worker) {
  return {.tree = &tree(),
          .plan = &plan_,
          .kernels = &kernels_,
          .values = values,
          .arena = reinterpret_cast<Real*>(arena_.data()),
          .worker = worker,
          .pivots = &pivots_,
          .clocks = clocks_ ? &*clocks_ : nullptr,
          .scratch = signed_scratch_.allocated()
                         ? signed_scratch_.data() + worker * signed_scratch_size
                         : nullptr,
          .scales = scales_.data()};
}

void CpuFactor::find_scales(const Values& values) {
  if (!values.scales.empty()) return void(std::ranges::copy(values.scales, scales_.data()));
  team_.for_each_piece({0, tree().front_count()}, fronts_per_task, [&](Range fronts) {
    for (Index f = fronts.begin; f < fronts.end; ++f) {
      const Supernode& front = tree().fronts[f];
      for (Index j = 0; j < front.width; ++j) {
        const Scalar entry = FrontEntries::of(tree(), f).diagonal_entry(values, j, j);
        scales_.data()[front.first_column + j] = accel_scale_for(entry);
      }
    }
  });
}

template <class Real>
void CpuFactor::factor_subtrees(const Values& values, Meter& meter) {
  team_.for_each(static_cast<Index>(plan_.batches.size()), [&](Index batch, int worker) {
    const auto alone = context<Real>(values, worker);
    double flops = 0;
    const auto goes_on = [&](Index f) { return !pivots_.follows_bad(f) && !is_abandoned(meter); };
    for (Index s = plan_.batches[batch].begin; s < plan_.batches[batch].end; ++s) {
      for (Index f = plan_.subtrees[s].begin; f < plan_.subtrees[s].end && goes_on(f); ++f) {
        if (plan_.panels.places[f].is_tiled()) {
          factor_front(alone, f);
        } else {
          offload_front(alone, f, *offloading_.dense, offloading_.block_size, ThreadTeam());
        }
        flops += tree().fronts[f].flops();
        if (flops > meter.grain()) meter.add(std::exchange(flops, 0));
      }
    }
    meter.add(flops);
  });
}

template <class Real>
void CpuFactor::factor_top(const Values& values, Meter& meter) {
  const auto follows_bad = [&](Index f) { return pivots_.follows_bad(f); };
  Index part = 0;
  for (std::size_t s = 0; s < plan_.steps.size() && !is_abandoned(meter); ++s) {
    const CpuPlan::Step& step = plan_.steps[s];
    const auto fronts = plan_.fronts_of(step);
    if (step.kind == CpuPlan::Step::Kind::streamed) {
      receive_part<Real>(part++, values, meter);
    } else if (std::ranges::all_of(fronts, follows_bad)) {
      continue;
    } else if (step.kind == CpuPlan::Step::Kind::offloaded) {
      offload_front(context<Real>(values, 0), fronts.front(), *offloading_.dense,
                    offloading_.block_size, team_);
      meter.add(tree().fronts[fronts.front()].flops());
    } else {
      double flops = 0;
      for (const Index f : fronts) flops += tree().fronts[f].flops();
      share_tasks<Real>(blocks_.crowds_of_step[s], 0, values, meter);
      share_tasks<Real>(blocks_.of_step[s], flops, values, meter);
    }
  }
}

template <class Real>
void CpuFactor::share_tasks(Range tasks, double flops, const Values& values, Meter& meter) {
  // A task waits for earlier ones, so those that are left out must be the last.
  std::atomic<Index> next = tasks.begin;
  team_.for_each(tasks.size(), [&](Index /*turn*/, int worker) {
    if (is_abandoned(meter)) return;
    const BlockTask& task = blocks_.tasks[next++];
    factor_block(context<Real>(values, worker), task, progress_);
    meter.add(flops / tasks.size());
  });
}

template <class Real>
void CpuFactor::receive_part(Index part, Values values, Meter& meter) {
  SubtreeDevice& streamed = *offloading_.subtrees;
  const StreamedLayout& layout = streamed.layouts()[part];
  if (pivots_.follows_bad(layout.fronts.begin)) return;
  if (is_single()) values.scales = {scales_.data(), scales_.data() + tree().n() + tree().boundary};
  auto* const arena = reinterpret_cast<Real*>(arena_.data());
  const Index failed = streamed.factor(part, values, arena + plan_.streamed_offsets[part]);
  if (failed != none) return pivots_.note_bad(failed);
  meter.add(
      total_flops(std::span(tree().fronts).subspan(layout.fronts.begin, layout.fronts.size())));
  for (const StreamedLayout::Root& root : layout.roots) {
    streamed.fetch_update(part, root, arena + plan_.update_offset(root.front, 0));
  }
  team_.for_each(layout.fronts.piece_count(fronts_per_task), [&](Index task, int worker) {
    const Range fronts = layout.fronts.piece(task, fronts_per_task);
    for (Index f = fronts.begin; f < fronts.end; ++f) {
      pivots_.note(worker, f, {0, tree().fronts[f].width},
                   [&, l = panels()](Index j) { return l.entry(f, j, j); });
    }
  });
}

}  // namespace cholfact
