#include "numeric/front.hpp"

#include <algorithm>

#include "numeric/dense.hpp"

namespace cholfact {
namespace {

using dense::Output;

/// The width of the blocks in which a front is assembled and factored. It does not depend on the
/// number of threads, so neither do the bits of the result.
constexpr Index front_block_size = 256;

/// Tasks are this many blocks tall, which lets BLAS reuse what it packs.
constexpr Index task_height = 2 * front_block_size;

/// The columns in one task of an extend-add.
constexpr Index assembly_width = front_block_size / 4;

/// Rows and columns are positions in the front throughout.
class Front {
 public:
  Front(const FrontContext& context, Index f)
      : context_(context),
        tree_(*context.tree),
        number_(f),
        shape_(tree_.fronts[f]),
        panel_{context.panels + context.plan->panels.places[f].offset, shape_.height(),
               shape_.width, context.plan->panels.places[f].stride} {}

  void assemble_panel() const {
    for_each_piece({0, shape_.width}, assembly_width,
                   [&](Range columns) { time(ACCEL_ASSEMBLY, [&] { assemble(columns); }); });
  }

  /// Factors the assembled panel and forms the update matrix. Returns the first position with a bad
  /// pivot, or `none`.
  [[nodiscard]] Index factor() const {
    const Index failed = eliminate({0, panel_.rows}, front_block_size, nullptr);
    if (failed == none) form_update();
    return failed;
  }

  /// The same with the GPU's dense routines. The rows below the pivots wait for the whole diagonal
  /// block, so that they and the update matrix cross the link once, whatever the block size.
  [[nodiscard]] Index factor_with(Accelerator& gpu) const {
    const Range pivots{0, shape_.width};
    const Range below{shape_.width, panel_.rows};
    const View diagonal = panel_.block(pivots, pivots);
    if (gpu.passes_cutoff(shape_.width, Supernode{.width = shape_.width}.flops())) {
      const Accelerator::Flag flag = gpu.flag_output(diagonal, Accelerator::Part::lower);
      // One that is too large to stay would cross for every panel. libaccel's own pieces are wider.
      const bool in_panels = flag || !gpu.caches_outputs();
      eliminate(pivots, in_panels ? context_.block_size : shape_.width, &gpu);
      if (flag) gpu.flush(diagonal, Accelerator::Part::lower);
    } else {
      eliminate(pivots, front_block_size, nullptr);
    }
    const Index failed = dense::first_bad_pivot(diagonal);
    if (failed != none || below.size() == 0) return failed;

    if (gpu.solve_right(diagonal, panel_.row_block(below), update_of(number_), Output::overwrite)) {
      for_each_piece(below, assembly_width, [&](Range columns) {
        const Range rows{columns.begin, below.end};
        extend_add(rows, columns, update_tile(rows, columns));
      });
    } else {
      eliminate(below, front_block_size, nullptr);
      form_update();
    }
    return none;
  }

 private:
  void assemble(Range columns) const {
    for (Index j = columns.begin; j < columns.end; ++j) {
      std::fill_n(&panel_(j, j), panel_.rows - j, Scalar{0});
      const Index column = shape_.first_column + j;
      for (Count p = tree_.entry_start[column]; p < tree_.entry_start[column + 1]; ++p) {
        panel_(tree_.entry_positions[p], j) = context_.values[tree_.entry_sources[p]];
      }
    }
    const Range rows{columns.begin, panel_.rows};
    extend_add(rows, columns, panel_.block(rows, columns));
  }

  /// Right-looking, a block of columns at a time, in these rows of the panel: all, the pivots', or
  /// the others once the pivots' are done. A GPU is offered the steps within the pivots' rows.
  /// Returns the first bad pivot that the CPU meets, or `none`.
  Index eliminate(Range rows, Index block_size, Accelerator* gpu) const {
    const Range pivots{0, shape_.width};
    for (Index b = 0; b < pivots.piece_count(block_size); ++b) {
      const Range block = pivots.piece(b, block_size);
      const View diagonal = panel_.block(block, block);
      if (rows.begin == 0 && (gpu == nullptr || !gpu->cholesky(diagonal))) {
        Index failed = none;
        time(ACCEL_POTRF, [&] { failed = dense::cholesky(diagonal); });
        if (failed != none) return block.begin + failed;
      }
      const Range under{std::max(block.end, rows.begin), rows.end};
      if (under.size() == 0) break;
      if (gpu != nullptr &&
          gpu->solve_right(diagonal, panel_.block(under, block), panel_.block(under, under))) {
        continue;
      }
      for_each_piece(under, front_block_size, [&](Range some) {
        time(work_in(some), [&] { dense::solve_right(diagonal, panel_.block(some, block)); });
      });
      for_each_lower_tile(under, {block.end, shape_.width}, [&](Range some, Range columns) {
        time(work_in(some), [&] {
          subtract_outer(some, columns, block, panel_.block(some, columns), Output::keep);
        });
      });
    }
    return none;
  }

  /// Each tile takes the children's part straight after its product, while it is still in cache.
  void form_update() const {
    const Range below{shape_.width, panel_.rows};
    for_each_lower_tile(below, below, [&](Range rows, Range columns) {
      const View tile = update_tile(rows, columns);
      time(ACCEL_UPDATE, [&] {
        subtract_outer(rows, columns, {0, shape_.width}, tile, Output::overwrite);
      });
      time(ACCEL_ASSEMBLY, [&] { extend_add(rows, columns, tile); });
    });
  }

  [[nodiscard]] View update_of(Index f) const {
    return context_.plan->update_in(context_.workspace, f, tree_.fronts[f].below, context_.worker);
  }

  [[nodiscard]] View update_tile(Range rows, Range columns) const {
    const Index k = shape_.width;
    return update_of(number_).block({rows.begin - k, rows.end - k},
                                    {columns.begin - k, columns.end - k});
  }

  /// Adds what the children have for these rows and columns, one child after another.
  void extend_add(Range rows, Range columns, View tile) const {
    for (const Index child : tree_.forest.children(number_)) {
      const auto positions = tree_.parent_positions_of(child);
      const Range from_columns = find_within(positions, columns);
      const Range from_rows = find_within(positions, rows);
      const ConstView update = update_of(child);
      for (Index j = from_columns.begin; j < from_columns.end; ++j) {
        const Scalar* const source = update.column(j);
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

  /// What a profile calls the work on these rows of the panel.
  [[nodiscard]] accel_work work_in(Range rows) const {
    return rows.begin < shape_.width ? ACCEL_POTRF : ACCEL_TRSM;
  }

  template <class Work>
  void time(accel_work kind, const Work& work) const {
    FrontClocks::time(context_.clocks, number_, kind, work);
  }

  template <class Task>
  void for_each_piece(Range range, Index length, const Task& task) const {
    for_each_in(context_.pool, range.piece_count(length),
                [&](Index index) { task(range.piece(index, length)); });
  }

  /// Covers what lies on and below the diagonal. The rows start with the columns, or after them. In
  /// each block of columns, the first tile is the square on the diagonal if there is one.
  template <class Task>
  void for_each_lower_tile(Range rows, Range columns, const Task& task) const {
    const auto under = [&](Range block) { return overlap(rows, {block.end, rows.end}); };
    const Index slots = 1 + under(columns.piece(0, front_block_size)).piece_count(task_height);
    for_each_in(context_.pool, columns.piece_count(front_block_size) * slots, [&](Index index) {
      const Range block = columns.piece(index / slots, front_block_size);
      const Index slot = index % slots;
      const Range tile =
          slot == 0 ? overlap(rows, block) : under(block).piece(slot - 1, task_height);
      if (tile.size() > 0) task(tile, block);
    });
  }

  const FrontContext& context_;
  const AssemblyTree& tree_;
  Index number_;
  Supernode shape_;
  /// All of the panel's rows: the CPU plan puts no padding between its two blocks.
  View panel_;
};

}  // namespace

Index factor_front(const FrontContext& context, Index f) {
  const Front front(context, f);
  front.assemble_panel();
  const Supernode& shape = context.tree->fronts[f];
  Accelerator* const gpu = context.gpu;
  const bool offloads = gpu != nullptr && gpu->passes_cutoff(shape.width, shape.flops());
  if (offloads) gpu->count_flops(shape.flops());
  const Index failed = offloads ? front.factor_with(*gpu) : front.factor();
  return failed == none ? none : shape.first_column + failed;
}

}  // namespace cholfact
