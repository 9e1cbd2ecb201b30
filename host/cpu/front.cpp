#include "cpu/front.hpp"

#include <algorithm>
#include <array>

#include "factor/assembly.hpp"

namespace cholfact {
namespace {

using dense::Output;

/// Left-looking: a block takes in all that it gets while it is in cache, and is then final. Rows
/// and columns are positions in the front throughout.
class Front {
 public:
  /// Without `progress`, one thread forms all the blocks. With it, a counter for each row of blocks
  /// says how many strips are final there.
  Front(const FrontContext& context, Index f, Progress* progress = nullptr, Index first_counter = 0)
      : context_(context),
        tree_(*context.tree),
        kernels_(*context.kernels),
        number_(f),
        shape_(tree_.fronts[f]),
        panel_(context.arena + context.plan->panels.places[f].offset, shape_),
        progress_(progress),
        first_counter_(first_counter) {}

  void form_all_blocks() const {
    for (Index j = 0; j < panel_.strip_count(); ++j) {
      for (Index i = j; i < panel_.block_count(); ++i) form_panel_block(i, j);
    }
    const Index blocks = UpdateMatrix::block_count(shape_);
    for (Index j = 0; j < blocks; ++j) {
      for (Index i = j; i < blocks; ++i) form_update_block(i, j);
    }
  }

  void form_panel_block(Index i, Index strip) const {
    const Range rows = panel_.rows(i);
    const Range columns = panel_.columns(strip);
    const Block block = panel_.block(rows, strip);
    time(ACCEL_ASSEMBLY, [&] {
      start_from_a(rows, columns, block);
      extend_add(rows, columns, block);
    });
    const accel_work work = rows.begin < shape_.width ? ACCEL_POTRF : ACCEL_TRSM;
    subtract_strips(strip, rows, columns, block, Output::keep, work);

    const Block diagonal = panel_.block(panel_.rows(strip), strip);
    if (i == strip) {
      factor_diagonal(diagonal, columns);
    } else {
      await(columns, strip);
      time(work, [&] { kernels_.solve_right(diagonal, block); });
    }
  }

  void form_update_block(Index i, Index j) const {
    if (context_.plan->folded[number_]) return;
    const Index origin = shape_.width / sliver * sliver;
    const Range rows = Range{origin, panel_.height()}.piece(i, block_side);
    const Range columns = Range{origin, shape_.height()}.piece(j, block_side);
    const Block block = context_.update_of(number_).block(
        {rows.begin - origin, rows.end - origin}, {columns.begin - origin, columns.end - origin});
    subtract_strips(panel_.strip_count(), rows, columns, block, Output::overwrite, ACCEL_UPDATE);
    time(ACCEL_ASSEMBLY, [&] { extend_add(rows, columns, block); });
  }

 private:
  void start_from_a(Range rows, Range columns, const Block& block) const {
    std::fill_n(block.data, rows.size() * columns.size(), Scalar{0});
    const Values values = context_.values;
    const auto entries = FrontEntries::of(tree_, number_);
    for (Index j = columns.begin; j < columns.end; ++j) {
      entries.add_column(values, j, j, rows, [&](Index i) -> Scalar& {
        return *block.at(i - rows.begin, j - columns.begin);
      });
    }
  }

  /// Adds what the children have for the block, one child after another.
  void extend_add(Range rows, Range columns, const Block& block) const {
    if (is_crowded(tree_, number_)) return add_crowd(rows, columns, block);
    for (const Index child : tree_.forest.children(number_)) add_child(child, rows, columns, block);
  }

  void add_crowd(Range rows, Range columns, const Block& block) const {
    const Block sums{
        context_.arena + context_.plan->sums_offset + context_.worker * CpuPlan::sums_size,
        block.rows, block.columns, sliver, CpuPlan::sums_stride};
    for (Index j = sums.columns.begin; j < sums.columns.end; ++j) {
      std::fill_n(sums.at(0, j), sums.rows, Scalar{0});
    }
    std::array<Index, block_side> terms{};
    context_.crowds->for_each_child(number_, rows, columns, [&](Index child) {
      for (const Index position : add_child(child, rows, columns, sums)) {
        const Index j = position - columns.begin;
        if (++terms[j] % children_per_sum == 0) kernels_.drain(sums, block, {j, j + 1});
      }
    });
    kernels_.drain(sums, block, block.columns);
  }

  /// Returns the columns that it has added to.
  std::span<const Index> add_child(Index child, Range rows, Range columns,
                                   const Block& block) const {
    const auto positions = tree_.parent_positions_of(child);
    const Range stored{columns.begin + block.columns.begin, columns.end};
    const Contribution part{positions.data(), find_within(positions, rows),
                            find_within(positions, stored), rows.begin, columns.begin};
    if (part.columns.size() == 0 || part.rows.size() == 0) return {};
    if (context_.plan->folded[child]) {
      const TiledPanel leaf(context_.arena + context_.plan->panels.places[child].offset,
                            tree_.fronts[child]);
      kernels_.fold(leaf.block({0, leaf.height()}, 0), part, block);
    } else {
      kernels_.extend_add(context_.update_of(child), part, block);
    }
    return positions.subspan(part.columns.begin, part.columns.size());
  }

  /// block -= L(rows, k) L(columns, k)^T for each of the first strips k, as soon as it is final.
  void subtract_strips(Index strips, Range rows, Range columns, const Block& block, Output output,
                       accel_work work) const {
    const Shape shape = rows.begin == columns.begin ? Shape::lower : Shape::full;
    for (Index k = 0; k < strips; ++k) {
      await(rows, k);
      await(columns, k);
      // After the last strip, a thread on its own goes on to the rows below.
      const Scalar* const next = k + 1 < strips ? panel_.block(rows, k + 1).data
                                                : panel_.block({rows.end, rows.end}, 0).data;
      time(work, [&] {
        kernels_.subtract_outer(panel_.block(rows, k), panel_.block(columns, k), block, shape,
                                k == 0 ? output : Output::keep, next);
      });
    }
  }

  /// The block of the last strip may reach below the pivots.
  void factor_diagonal(const Block& block, Range columns) const {
    const Index square = round_up(columns.size(), sliver);
    time(ACCEL_POTRF, [&] {
      kernels_.cholesky(block.row_block({0, square}));
      context_.pivots->note(context_.worker, number_, columns, [&](Index j) {
        return *block.at(j - columns.begin, j - columns.begin);
      });
    });
    if (square == block.rows) return;
    time(ACCEL_TRSM, [&] { kernels_.solve_right(block, block.row_block({square, block.rows})); });
  }

  /// Waits until these rows of the strip, which lie in one or two blocks, are final.
  void await(Range rows, Index strip) const {
    if (progress_ == nullptr) return;
    progress_->await(first_counter_ + rows.begin / block_side, strip + 1);
    progress_->await(first_counter_ + (rows.end - 1) / block_side, strip + 1);
  }

  template <class Work>
  void time(accel_work kind, const Work& work) const {
    FrontClocks::time(context_.clocks, number_, kind, work);
  }

  const FrontContext& context_;
  const AssemblyTree& tree_;
  const Kernels& kernels_;
  Index number_;
  Supernode shape_;
  TiledPanel panel_;
  Progress* progress_;
  Index first_counter_;
};

}  // namespace

void factor_front(const FrontContext& context, Index f) {
  Front(context, f).form_all_blocks();
}

void factor_block(const FrontContext& context, const BlockTask& task, Progress& progress) {
  const Front front(context, task.front, &progress, task.first_counter);
  switch (task.kind) {
    case BlockTask::Kind::whole_front:
      return factor_front(context, task.front);
    case BlockTask::Kind::panel:
      front.form_panel_block(task.row, task.column);
      return progress.announce(task.first_counter + task.row, task.column + 1);
    case BlockTask::Kind::update:
      return front.form_update_block(task.row, task.column);
  }
}

}  // namespace cholfact
