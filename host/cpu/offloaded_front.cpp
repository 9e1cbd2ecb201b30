#include "cpu/offloaded_front.hpp"

#include <algorithm>

#include "factor/dense.hpp"

namespace cholfact {
namespace {

using dense::Output;

/// The width of the blocks in which the host works on a front. It does not depend on the
/// number of threads, so neither do the bits of the result.
constexpr Index front_block_size = 256;

/// Tasks are this many blocks tall, which lets BLAS reuse what it packs.
constexpr Index task_height = 2 * front_block_size;

/// The columns in one task of an extend-add.
constexpr Index assembly_width = front_block_size / 4;

/// Rows and columns are positions in the front throughout.
class OffloadedFront {
 public:
  OffloadedFront(const FrontContext& context, Index f, ThreadPool* pool)
      : context_(context),
        pool_(pool),
        tree_(*context.tree),
        number_(f),
        shape_(tree_.fronts[f]),
        panel_{context.arena + context.plan->panels.places[f].offset, shape_.height(), shape_.width,
               context.plan->panels.places[f].stride} {}

  void assemble_panel() const {
    for_each_piece({0, shape_.width}, assembly_width, [&](Range columns) { assemble(columns); });
  }

  /// Factors the assembled panel and, unless a pivot is bad, forms the update matrix. The rows
  /// below the pivots wait for the whole diagonal block, so that they and the update matrix cross
  /// the link once, whatever the block size.
  void factor(Accelerator& gpu, Index block_size) const {
    const Range pivots{0, shape_.width};
    const Range below{shape_.width, panel_.rows};
    const View diagonal = panel_.block(pivots, pivots);
    if (gpu.passes_cutoff(shape_.width, Supernode{.width = shape_.width}.flops())) {
      const Accelerator::Flag flag = gpu.flag_output(diagonal, Accelerator::Part::lower);
      // One that is too large to stay would cross for every panel. libaccel's own pieces are wider.
      const bool in_panels = flag || !gpu.caches_outputs();
      eliminate(pivots, in_panels ? block_size : shape_.width, &gpu);
      if (flag) gpu.flush(diagonal, Accelerator::Part::lower);
    } else {
      eliminate(pivots, front_block_size, nullptr);
    }
    context_.pivots->note(number_, pivots, [&](Index j) { return diagonal(j, j); });
    if (dense::first_bad_pivot(diagonal) != none || below.size() == 0) return;

    if (gpu.solve_right(diagonal, panel_.row_block(below), update(), Output::overwrite)) {
      for_each_piece(below, assembly_width, [&](Range columns) {
        const Range rows{columns.begin, below.end};
        extend_add(rows, columns, update_tile(rows, columns));
      });
    } else {
      eliminate(below, front_block_size, nullptr);
      form_update();
    }
  }

 private:
  void assemble(Range columns) const {
    for (Index j = columns.begin; j < columns.end; ++j) {
      std::fill_n(&panel_(j, j), panel_.rows - j, Scalar{0});
      const Index column = shape_.first_column + j;
      for (Count p = tree_.entry_start[column]; p < tree_.entry_start[column + 1]; ++p) {
        panel_(tree_.entry_positions[p], j) = context_.values.entries[tree_.entry_sources[p]];
      }
      panel_(j, j) += context_.values.shift;
    }
    const Range rows{columns.begin, panel_.rows};
    extend_add(rows, columns, panel_.block(rows, columns));
  }

  /// Right-looking, a block of columns at a time, in these rows of the panel: the pivots', or
  /// the others once the pivots' are done. A GPU is offered the steps within the pivots' rows.
  /// It stops at a bad pivot that the CPU meets.
  void eliminate(Range rows, Index block_size, Accelerator* gpu) const {
    const Range pivots{0, shape_.width};
    for (Index b = 0; b < pivots.piece_count(block_size); ++b) {
      const Range block = pivots.piece(b, block_size);
      const View diagonal = panel_.block(block, block);
      if (rows.begin == 0 && (gpu == nullptr || !gpu->cholesky(diagonal))) {
        if (dense::cholesky(diagonal) != none) return;
      }
      const Range under{std::max(block.end, rows.begin), rows.end};
      if (under.size() == 0) break;
      if (gpu != nullptr &&
          gpu->solve_right(diagonal, panel_.block(under, block), panel_.block(under, under))) {
        continue;
      }
      for_each_piece(under, front_block_size,
                     [&](Range some) { dense::solve_right(diagonal, panel_.block(some, block)); });
      for_each_lower_tile(under, {block.end, shape_.width}, [&](Range some, Range columns) {
        subtract_outer(some, columns, block, panel_.block(some, columns), Output::keep);
      });
    }
  }

  /// Each tile takes the children's part straight after its product, while it is still in cache.
  void form_update() const {
    const Range below{shape_.width, panel_.rows};
    for_each_lower_tile(below, below, [&](Range rows, Range columns) {
      const View tile = update_tile(rows, columns);
      subtract_outer(rows, columns, {0, shape_.width}, tile, Output::overwrite);
      extend_add(rows, columns, tile);
    });
  }

  [[nodiscard]] View update() const {
    return {context_.update_of(number_).column(0), shape_.below, shape_.below, shape_.below};
  }

  [[nodiscard]] View update_tile(Range rows, Range columns) const {
    const Index k = shape_.width;
    return update().block({rows.begin - k, rows.end - k}, {columns.begin - k, columns.end - k});
  }

  /// Adds what the children have for these rows and columns, one child after another.
  void extend_add(Range rows, Range columns, View tile) const {
    for (const Index child : tree_.forest.children(number_)) {
      const auto positions = tree_.parent_positions_of(child);
      const Range from_columns = find_within(positions, columns);
      const Range from_rows = find_within(positions, rows);
      const UpdateMatrix from = context_.update_of(child);
      for (Index j = from_columns.begin; j < from_columns.end; ++j) {
        const Scalar* const source = from.column(j);
        Scalar* const target = tile.column(positions[j] - columns.begin);
        for (Index i = std::max(j, from_rows.begin); i < from_rows.end; ++i) {
          target[positions[i] - rows.begin] += source[i];
        }
      }
    }
  }

  /// tile -= L(rows, inner) L(columns, inner)^T.
  void subtract_outer(Range rows, Range columns, Range inner, View tile, Output output) const {
    if (rows.begin == columns.begin) {
      dense::subtract_outer_lower(panel_.block(rows, inner), tile, output);
    } else {
      dense::subtract_outer(panel_.block(rows, inner), panel_.block(columns, inner), tile, output);
    }
  }

  template <class Task>
  void for_each_piece(Range range, Index length, const Task& task) const {
    for_each_in(pool_, range.piece_count(length),
                [&](Index index) { task(range.piece(index, length)); });
  }

  /// Covers what lies on and below the diagonal. The rows start with the columns, or after them. In
  /// each block of columns, the first tile is the square on the diagonal if there is one.
  template <class Task>
  void for_each_lower_tile(Range rows, Range columns, const Task& task) const {
    const auto under = [&](Range block) { return overlap(rows, {block.end, rows.end}); };
    const Index slots = 1 + under(columns.piece(0, front_block_size)).piece_count(task_height);
    for_each_in(pool_, columns.piece_count(front_block_size) * slots, [&](Index index) {
      const Range block = columns.piece(index / slots, front_block_size);
      const Index slot = index % slots;
      const Range tile =
          slot == 0 ? overlap(rows, block) : under(block).piece(slot - 1, task_height);
      if (tile.size() > 0) task(tile, block);
    });
  }

  const FrontContext& context_;
  ThreadPool* pool_;
  const AssemblyTree& tree_;
  Index number_;
  Supernode shape_;
  /// All of the panel's rows: the CPU plan puts no padding between its two blocks.
  View panel_;
};

}  // namespace

void offload_front(const FrontContext& context, Index f, Accelerator& gpu, Index block_size,
                   ThreadPool* pool) {
  const OffloadedFront front(context, f, pool);
  front.assemble_panel();
  gpu.count_flops(context.tree->fronts[f].flops());
  front.factor(gpu, block_size);
}

}  // namespace cholfact
