#include "cpu/front.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "cpu/crowd_sum.hpp"
#include "factor/assembly.hpp"

namespace cholfact {
namespace {

using dense::Output;

/// Left-looking: a block takes in all that it gets while it is in cache, and is then final. Rows
/// and columns are positions in the front throughout.
///
/// A crowded front's children are summed beforehand, into the front's own storage.
template <class Real>
class Front {
  using Block = BasicBlock<Real>;
  static constexpr bool is_single = BasicFrontContext<Real>::is_single;

 public:
  /// Without `progress`, one thread forms all the blocks. With it, a counter for each row of blocks
  /// says how many strips are final there.
  Front(const BasicFrontContext<Real>& context, Index f, Progress* progress = nullptr,
        Index first_counter = 0)
      : context_(context),
        tree_(*context.tree),
        kernels_(context.front_kernels()),
        number_(f),
        shape_(tree_.fronts[f]),
        panel_(context.arena + context.plan->panels.places[f].offset, shape_),
        is_crowded_(tree_.is_crowded(f)),
        progress_(progress),
        first_counter_(first_counter) {}

  /// The parts of a sliver join the front in their order.
  void sum_crowd(Index sliver_number, Index part) const {
    std::optional<CrowdSum<Real>> sum;
    time(ACCEL_ASSEMBLY, [&] { sum.emplace(context_, number_, sliver_number, part); });
    if (progress_ != nullptr) progress_->await(first_counter_, part);
    time(ACCEL_ASSEMBLY, [&] { store(*sum, part == 0 ? Output::overwrite : Output::keep); });
  }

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
      factor_diagonal(diagonal, strip);
    } else {
      await(columns, strip);
      time(work, [&] { kernels_.solve_right(with_signs(diagonal, strip), block); });
    }
  }

  void form_update_block(Index i, Index j) const {
    if (context_.plan->folded[number_]) return;
    const Range rows = Range{update_origin(), panel_.height()}.piece(i, block_side);
    const Range columns = update_columns(j);
    const Block block = update_block(rows, columns);
    subtract_strips(panel_.strip_count(), rows, columns, block,
                    is_crowded_ ? Output::keep : Output::overwrite, ACCEL_UPDATE);
    time(ACCEL_ASSEMBLY, [&] { extend_add(rows, columns, block); });
  }

 private:
  [[nodiscard]] Index update_origin() const { return shape_.width / sliver * sliver; }
  [[nodiscard]] Range update_columns(Index strip) const {
    return Range{update_origin(), shape_.height()}.piece(strip, block_side);
  }
  [[nodiscard]] Block update_block(Range rows, Range columns) const {
    const Index origin = update_origin();
    return context_.update_of(number_).block({rows.begin - origin, rows.end - origin},
                                             {columns.begin - origin, columns.end - origin});
  }

  /// Writes whole columns of their strips, which are the panel's or the update matrix's or both.
  void store(const CrowdSum<Real>& sum, Output output) const {
    const auto store_in = [&](const Block& strip, Index top, Range columns) {
      for (Index first = top; first < panel_.height(); first += sliver) {
        for (Index j = columns.begin; j < columns.end; ++j) {
          Real* const to = strip.at(first - top, j - top);
          for (Index i = 0; i < sliver; ++i) {
            to[i] = sum(first + i, j) + (output == Output::keep ? to[i] : 0);
          }
        }
      }
    };
    const auto [left, right] = sum.columns();
    if (left < shape_.width) {
      const Index top = left / block_side * block_side;
      store_in(panel_.block({top, panel_.height()}, left / block_side), top,
               {left, std::min(right, shape_.width)});
    }
    if (right > shape_.width) {
      const Range strip = update_columns((left - update_origin()) / block_side);
      store_in(update_block({strip.begin, panel_.height()}, strip), strip.begin,
               {std::max(left, shape_.width), right});
    }
  }

  void start_from_a(Range rows, Range columns, const Block& block) const {
    if (!is_crowded_) std::fill_n(block.data, rows.size() * columns.size(), Real{0});
    const Values values = context_.values;
    const auto entries = FrontEntries::of(tree_, number_);
    for (Index j = columns.begin; j < columns.end; ++j) {
      entries.add_column(values, j, j, rows, [&](Index i) -> decltype(auto) {
        return context_.for_a(*block.at(i - rows.begin, j - columns.begin), number_, i, j);
      });
    }
  }

  /// Adds what the children have for the block, one child after another.
  void extend_add(Range rows, Range columns, const Block& block) const {
    if (is_crowded_) return;
    const Range stored{columns.begin + block.columns.begin, columns.end};
    for (const Index child : tree_.forest.children(number_)) {
      const auto positions = tree_.parent_positions_of(child);
      const Contribution part{positions.data(), find_within(positions, rows),
                              find_within(positions, stored), rows.begin, columns.begin};
      if (part.columns.size() == 0 || part.rows.size() == 0) continue;
      kernels_.extend_add(context_.update_of(child), part, block);
    }
  }

  /// block -= L(rows, k) L(columns, k)^T for each of the first strips k, as soon as it is final.
  void subtract_strips(Index strips, Range rows, Range columns, const Block& block, Output output,
                       accel_work work) const {
    const Shape shape = rows.begin == columns.begin ? Shape::lower : Shape::full;
    for (Index k = 0; k < strips; ++k) {
      await(rows, k);
      await(columns, k);
      // After the last strip, a thread on its own goes on to the rows below.
      const Real* const next = k + 1 < strips ? panel_.block(rows, k + 1).data
                                              : panel_.block({rows.end, rows.end}, 0).data;
      time(work, [&] {
        kernels_.subtract_outer(panel_.block(rows, k), with_signs(panel_.block(columns, k), k),
                                block, shape, k == 0 ? output : Output::keep, next);
      });
    }
  }

  /// The block of the last strip may reach below the pivots.
  void factor_diagonal(const Block& block, Index strip) const {
    const Range columns = panel_.columns(strip);
    const Index square = round_up(columns.size(), sliver);
    time(ACCEL_POTRF, [&] {
      factor_square(block.row_block({0, square}), columns);
      context_.pivots->note(context_.worker, number_, columns, [&](Index j) {
        return *block.at(j - columns.begin, j - columns.begin) / context_.scale_at(number_, j);
      });
    });
    if (square == block.rows) return;
    time(ACCEL_TRSM, [&] {
      kernels_.solve_right(with_signs(block, strip), block.row_block({square, block.rows}));
    });
  }

  void factor_square(const Block& square, Range columns) const {
    if (context_.values.pivoting == nullptr) return kernels_.cholesky(square);
    if constexpr (!is_single) {
      // NOLINTNEXTLINE(*-member-init): it is written before it is read
      std::array<Scalar, block_side> guides;
      context_.pivots->copy_guides(number_, columns, guides.data());
      context_.kernels->factor_signed(square, context_.values.pivoting->rule, guides.data());
    }
  }

  /// For a block of a strip whose pivots are known.
  [[nodiscard]] Block with_signs(Block block, Index strip) const {
    block.signs = context_.signs_of(number_, panel_.columns(strip));
    return block;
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

  const BasicFrontContext<Real>& context_;
  const AssemblyTree& tree_;
  const FrontKernels<Real>& kernels_;
  Index number_;
  Supernode shape_;
  BasicTiledPanel<Real> panel_;
  bool is_crowded_;
  Progress* progress_;
  Index first_counter_;
};

}  // namespace

template <class Real>
void factor_front(const BasicFrontContext<Real>& context, Index f) {
  const Front<Real> front(context, f);
  if (context.tree->is_crowded(f)) {
    const Crowd& crowd = context.plan->crowds.at(f);
    for (Index s = 0; s < crowd.sliver_count(); ++s) {
      for (Index part = 0; part < crowd.part_count(s); ++part) front.sum_crowd(s, part);
    }
  }
  front.form_all_blocks();
}

template <class Real>
void factor_block(const BasicFrontContext<Real>& context, const BlockTask& task,
                  Progress& progress) {
  const Front<Real> front(context, task.front, &progress, task.first_counter);
  switch (task.kind) {
    case BlockTask::Kind::crowd:
      front.sum_crowd(task.column, task.row);
      return progress.announce(task.first_counter, task.row + 1);
    case BlockTask::Kind::whole_front:
      return Front<Real>(context, task.front).form_all_blocks();
    case BlockTask::Kind::panel:
      front.form_panel_block(task.row, task.column);
      return progress.announce(task.first_counter + task.row, task.column + 1);
    case BlockTask::Kind::update:
      return front.form_update_block(task.row, task.column);
  }
}

template void factor_front(const BasicFrontContext<Scalar>&, Index);
template void factor_front(const BasicFrontContext<float>&, Index);
template void factor_block(const BasicFrontContext<Scalar>&, const BlockTask&, Progress&);
template void factor_block(const BasicFrontContext<float>&, const BlockTask&, Progress&);

}  // namespace cholfact
