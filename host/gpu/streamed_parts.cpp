#include "gpu/streamed_parts.hpp"

#include <numeric>

#include "analysis/symbolic/subtrees.hpp"
#include "factor/pivots.hpp"
#include "gpu/arguments.hpp"
#include "gpu/resident_plan.hpp"
#include "gpu/streamed_plan.hpp"

namespace cholfact {
namespace {

/// Each try leaves libaccel more room for its tables and workspaces than the one before.
constexpr std::array shares_of_room{0.95, 0.7, 0.4};

constexpr Index gathered_per_task = 1 << 16;

}  // namespace

StreamedParts::StreamedParts(const AssemblyTree& tree, Connection& connection, Count room,
                             double least_flops, int form)
    : tree_(tree), connection_(connection), form_(form), storage_(storage_of(form)) {
  for (const double share : shares_of_room) {
    try {
      plan(choose_streamed(tree, static_cast<Count>(share * static_cast<double>(room)), least_flops,
                           storage_));
      return;
    } catch (const Declined&) {
      plans_.clear();
      layouts_.clear();
      boundaries_.clear();
    }
  }
}

void StreamedParts::plan(std::span<const Range> parts) {
  SubtreeCopier copier(tree_);
  for (const Range fronts : parts) {
    std::vector<Index> numbers(fronts.size());
    std::iota(numbers.begin(), numbers.end(), fronts.begin);
    AssemblyTree part = copier.copy(numbers);
    std::iota(part.entry_sources.begin(), part.entry_sources.end(), 0);
    values_.resize(std::max(values_.size(), part.entry_sources.size()));
    if (form_ != ACCEL_UNSIGNED)
      by_column_.resize(std::max(by_column_.size(), part.permutation.size() + part.boundary));
    if (form_ == ACCEL_SINGLE) boundaries_.push_back(copier.boundary());

    ResidentPlan resident(part, ResidentPlan::Kind::transient, storage_);
    plans_.push_back(plan_tree(connection_, resident.describe(part, form_)));
    layouts_.push_back({fronts, resident.transient_layout(), {}});
    for (const Index root : part.forest.children(none)) {
      const accel_front& front = resident.fronts[root];
      layouts_.back().roots.push_back({numbers[root], front.update_offset, front.update_stride});
    }
  }
}

std::span<const Count> StreamedParts::entry_sources(Range fronts) const {
  const Index last = fronts.end - 1;
  const auto begin = tree_.entry_sources.begin();
  return {begin + tree_.first_entry(fronts.begin),
          begin + tree_.first_entry(last) + tree_.entry_count(last)};
}

Index StreamedParts::factor(Index part, const Values& values, void* panels) {
  const StreamedLayout& layout = layouts_[part];
  const std::span<const Count> sources = entry_sources(layout.fronts);
  const auto tasks = static_cast<Index>(divide_up<Count>(std::ssize(sources), gathered_per_task));
  connection_.team().for_each(tasks, [&](Index task, int /*worker*/) {
    const Count first = Count{task} * gathered_per_task;
    const Count end = std::min<Count>(first + gathered_per_task, std::ssize(sources));
    for (Count p = first; p < end; ++p) values_[p] = values.entries[sources[p]];
  });

  connection_.count_flops(
      total_flops(std::span(tree_.fronts).subspan(layout.fronts.begin, layout.fronts.size())));
  const Index first = tree_.fronts[layout.fronts.begin].first_column;
  const Supernode& last = tree_.fronts[layout.fronts.end - 1];
  const Index n = last.first_column + last.width - first;
  Values own{values_, values.shift};
  Pivoting pivoting;
  if (form_ == ACCEL_SIGNED) {
    for (Index j = 0; j < n; ++j)
      by_column_[j] = values.pivoting->guides[tree_.permutation[first + j]];
    own.pivoting = &(pivoting = {values.pivoting->rule, by_column_, {}});
  } else if (form_ == ACCEL_SINGLE) {
    std::copy_n(&values.scales[first], n, by_column_.begin());
    std::ranges::transform(boundaries_[part], by_column_.begin() + n,
                           [&](Index row) { return values.scales[row]; });
    own.scales = by_column_;
  }
  const Index failed = factor_tree(connection_, plans_[part], own).failed_column;
  if (failed != none) return first + failed;
  fetch_part(connection_, plans_[part], storage_, 0, layout.panels.size, panels);
  return none;
}

void StreamedParts::fetch_update(Index part, const StreamedLayout::Root& root, void* destination) {
  fetch_part(connection_, plans_[part], storage_, root.offset,
             Count{root.stride} * tree_.fronts[root.front].below, destination);
}

Count StreamedParts::bytes() const {
  Count bytes = bytes_of(values_, by_column_);
  for (const StreamedLayout& layout : layouts_) {
    const Count rows = tree_.row_start[layout.fronts.end] - tree_.row_start[layout.fronts.begin];
    bytes += bytes_of(layout.panels.places, layout.roots) +
             (std::ssize(entry_sources(layout.fronts)) + rows) * scalar_bytes;
  }
  return bytes;
}

}  // namespace cholfact
