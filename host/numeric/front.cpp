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
    for_each_piece({0, shape_.width}, front_block_size / 4, [&](Range columns) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        std::fill_n(&panel_(j, j), panel_.rows - j, Scalar{0});
        const Index column = shape_.first_column + j;
        for (Count p = tree_.entry_start[column]; p < tree_.entry_start[column + 1]; ++p) {
          panel_(tree_.entry_positions[p], j) = context_.values[tree_.entry_sources[p]];
        }
      }
      const Range rows{columns.begin, panel_.rows};
      extend_add(rows, columns, panel_.block(rows, columns));
    });
  }

  /// Right-looking, a block of columns at a time.
  [[nodiscard]] Index factor_panel() const {
    const Range pivots{0, shape_.width};
    for (Index b = 0; b < pivots.piece_count(front_block_size); ++b) {
      const Range block = pivots.piece(b, front_block_size);
      const View diagonal = panel_.block(block, block);
      const Index failed = dense::cholesky(diagonal);
      if (failed != none) return shape_.first_column + block.begin + failed;

      for_each_piece({block.end, panel_.rows}, front_block_size,
                     [&](Range rows) { dense::solve_right(diagonal, panel_.block(rows, block)); });
      for_each_lower_tile({block.end, shape_.width}, [&](Range rows, Range columns) {
        subtract_outer(rows, columns, block, panel_.block(rows, columns), Output::keep);
      });
    }
    return none;
  }

  /// Each tile takes the children's part straight after its product, while it is still in cache.
  void form_update() const {
    const Index k = shape_.width;
    const View update = update_of(number_);
    for_each_lower_tile({k, panel_.rows}, [&](Range rows, Range columns) {
      const View tile =
          update.block({rows.begin - k, rows.end - k}, {columns.begin - k, columns.end - k});
      subtract_outer(rows, columns, {0, k}, tile, Output::overwrite);
      extend_add(rows, columns, tile);
    });
  }

 private:
  [[nodiscard]] View update_of(Index f) const {
    const Index m = tree_.fronts[f].below;
    return {context_.workspace + context_.plan->update_offset(f, context_.worker), m, m, m};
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

  template <class Task>
  void for_each(Index count, const Task& task) const {
    if (context_.pool != nullptr) {
      context_.pool->for_each(count, [&](Index index, int /*worker*/) { task(index); });
    } else {
      for (Index index = 0; index < count; ++index) task(index);
    }
  }

  template <class Task>
  void for_each_piece(Range range, Index length, const Task& task) const {
    for_each(range.piece_count(length), [&](Index index) { task(range.piece(index, length)); });
  }

  /// Covers these columns from the diagonal to the foot of the front. In each block of columns, the
  /// first tile is the square on the diagonal.
  template <class Task>
  void for_each_lower_tile(Range columns, const Task& task) const {
    const auto rows_under = [&](Range block) { return Range{block.end, panel_.rows}; };
    const Index slots = 1 + rows_under(columns.piece(0, front_block_size)).piece_count(task_height);
    for_each(columns.piece_count(front_block_size) * slots, [&](Index index) {
      const Range block = columns.piece(index / slots, front_block_size);
      const Index slot = index % slots;
      const Range rows = slot == 0 ? block : rows_under(block).piece(slot - 1, task_height);
      if (rows.size() > 0) task(rows, block);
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
  const Index failed = front.factor_panel();
  if (failed == none) front.form_update();
  return failed;
}

}  // namespace cholfact
