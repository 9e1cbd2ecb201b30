#include "gpu/streamed_parts.hpp"

#include <numeric>

#include "analysis/symbolic/subtrees.hpp"
#include "gpu/resident_plan.hpp"

namespace cholfact {
namespace {

/// A turn on the GPU costs about a millisecond, in which a core does this much.
constexpr double least_flops_per_turn = 2e7;

/// Each try leaves libaccel more room for its tables and workspaces than the one before.
constexpr std::array shares_of_room{0.95, 0.7, 0.4};

constexpr Index gathered_per_task = 1 << 16;

}  // namespace

StreamedParts::StreamedParts(const AssemblyTree& tree, Accelerator& gpu) : tree_(tree), gpu_(gpu) {
  for (const double share : shares_of_room) {
    if (plan(static_cast<Count>(share * static_cast<double>(gpu.room())))) return;
    plans_.clear();
    layouts_.clear();
  }
}

bool StreamedParts::plan(Count bytes) {
  SubtreeCopier copier(tree_);
  for (const Range fronts :
       choose_streamed(tree_, bytes, gpu_.required() ? 0 : least_flops_per_turn)) {
    std::vector<Index> numbers(fronts.size());
    std::iota(numbers.begin(), numbers.end(), fronts.begin);
    AssemblyTree part = copier.copy(numbers);
    std::iota(part.entry_sources.begin(), part.entry_sources.end(), 0);
    values_.resize(std::max(values_.size(), part.entry_sources.size()));

    ResidentPlan resident(part, ResidentPlan::Kind::transient);
    if (!plans_.emplace_back(gpu_.plan(resident.describe(part)))) return false;
    layouts_.push_back({fronts, resident.unpacked_layout(), {}});
    for (const Index root : part.forest.children(none)) {
      const accel_front& front = resident.fronts[root];
      layouts_.back().roots.push_back({numbers[root], front.update_offset, front.update_stride});
    }
  }
  return true;
}

std::span<const Count> StreamedParts::entry_sources(Range fronts) const {
  const Index last = fronts.end - 1;
  const auto begin = tree_.entry_sources.begin();
  return {begin + tree_.first_entry(fronts.begin),
          begin + tree_.first_entry(last) + tree_.entry_count(last)};
}

Index StreamedParts::factor(Index part, const Values& values, Scalar* panels, ThreadPool& pool) {
  const StreamedLayout& layout = layouts_[part];
  const std::span<const Count> sources = entry_sources(layout.fronts);
  const auto tasks = static_cast<Index>(divide_up<Count>(std::ssize(sources), gathered_per_task));
  pool.for_each(tasks, [&](Index task, int /*worker*/) {
    const Count first = Count{task} * gathered_per_task;
    const Count end = std::min<Count>(first + gathered_per_task, std::ssize(sources));
    for (Count p = first; p < end; ++p) values_[p] = values.entries[sources[p]];
  });

  gpu_.count_flops(
      total_flops(std::span(tree_.fronts).subspan(layout.fronts.begin, layout.fronts.size())));
  const Index failed = gpu_.factor(plans_[part], {values_, values.shift}).failed_column;
  if (failed != none) return tree_.fronts[layout.fronts.begin].first_column + failed;
  gpu_.fetch(plans_[part], 0, layout.panels.size, panels);
  return none;
}

void StreamedParts::fetch_update(Index part, const StreamedLayout::Root& root,
                                 Scalar* destination) {
  gpu_.fetch(plans_[part], root.offset, Count{root.stride} * tree_.fronts[root.front].below,
             destination);
}

Count StreamedParts::bytes() const {
  Count bytes = bytes_of(values_);
  for (const StreamedLayout& layout : layouts_) {
    const Count rows = tree_.row_start[layout.fronts.end] - tree_.row_start[layout.fronts.begin];
    bytes += bytes_of(layout.panels.places, layout.roots) +
             (std::ssize(entry_sources(layout.fronts)) + rows) * scalar_bytes;
  }
  return bytes;
}

}  // namespace cholfact
