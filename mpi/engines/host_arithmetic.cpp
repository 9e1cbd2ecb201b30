// The steps of a factorization and of a sweep in host memory, with the CPU's own kernels.

#include <cstring>

#include "cpu/tiling.hpp"
#include "engines/host_operations.hpp"

namespace cholfact::mpi {
namespace {

/// The rows of a panel that one task solves.
constexpr Index solved_rows = 96;

/// The columns that one task updates. Its rows are a block's, whose operand stays in cache. A
/// thread on its own keeps that from task to task, and with short ones it soon sees each message.
Index updated_columns(const ThreadTeam& team) {
  return team.size() == 1 ? 64 : 256;
}

Count triangle_size(Index width) {
  return Count{round_up(width, sliver)} * width;
}

/// These rows are whole slivers.
template <class Real>
BasicBlock<Real> rows_of(const HostWork& work, const Operand& operand, Range rows) {
  const Matrix& matrix = operand.matrix;
  const BasicBlock<Real> all{work.spaces.at<Real>(matrix.space, matrix.offset),
                             0,
                             {0, matrix.columns},
                             sliver * matrix.stride};
  return all.row_block({rows.begin - operand.first, rows.end - operand.first});
}

/// It takes a sliver of the columns' operand at a time, and so follows the staircase closely.
template <class Real>
void update_tile(const HostWork& work, const Update& op, Range rows, Range columns) {
  const ShareLayout& layout = work.plan.layout.shares[op.share];
  const Index last_top = std::min(rows.end, layout.row_count());
  for (Index j = columns.begin, end = 0; j < columns.end && layout.top[j] < last_top; j = end) {
    const ShareLayout::Strip& strip = layout.strip_at(j);
    const Index first = sliver_top(j + layout.skew);
    const Index left = first - layout.skew;
    end = std::min({left + sliver, strip.columns.end, columns.end});
    const Range own{std::max(rows.begin, sliver_top(layout.top[j])), rows.end};
    const BasicBlock<Real> a = rows_of<Real>(work, op.for_rows, own);
    const BasicBlock<Real> c{work.spaces.at<Real>(Space::fronts, layout.origin(j) + own.begin),
                             own.size(),
                             {j - left, end - left},
                             sliver,
                             strip.stride};
    work.kernels.front<Real>().subtract_outer(
        a, rows_of<Real>(work, op.for_columns, {first, first + sliver}), c, Shape::full,
        dense::Output::keep, a.data);
  }
}

template <class Real>
void substitute_forward(BasicView<const Real> l, Scalar* x) {
  for (Index j = 0; j < l.rows; ++j) {
    x[j] /= l(j, j);
    for (Index i = j + 1; i < l.rows; ++i) x[i] -= l(i, j) * x[j];
  }
}

template <class Real>
void substitute_backward(BasicView<const Real> l, Scalar* x) {
  for (Index j = l.rows - 1; j >= 0; --j) {
    for (Index i = j + 1; i < l.rows; ++i) x[j] -= l(i, j) * x[i];
    x[j] /= l(j, j);
  }
}

}  // namespace

Count tile_scratch_size(Index width, int threads) {
  return triangle_size(width) + Count{threads} * solved_rows * width;
}

void perform(const HostWork& work, const FactorDiagonal& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    const BasicView<Real> block = work.spaces.view<Real>(op.block);
    const BasicBlock<Real> l = tiled_copy(block, reinterpret_cast<Real*>(work.scratch));
    work.kernels.front<Real>().cholesky(l);
    copy_from_tiles(l, block);
  });
}

void perform(const HostWork& work, const FactorSigned& op) {
  accel_pivot_rule rule{};
  std::memcpy(&rule, work.spaces.at(Space::guides, 0), sizeof rule);
  dense::factor_signed(work.spaces.view(op.block), rule, work.spaces.at(Space::guides, op.guides));
}

void perform(const HostWork& work, const SolvePanel& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    const BasicView<Real> panel = work.spaces.view<Real>(op.panel);
    const BasicBlock<Real> l =
        tiled_copy(work.spaces.view<Real>(op.diagonal), reinterpret_cast<Real*>(work.scratch));
    const Range all{0, panel.rows};
    work.for_each(all.piece_count(solved_rows), [&](Index number, int worker) {
      const BasicView<Real> rows = panel.row_block(all.piece(number, solved_rows));
      const BasicBlock<Real> x = tiled_copy(
          rows, reinterpret_cast<Real*>(work.scratch) + tile_scratch_size(panel.columns, worker));
      work.kernels.front<Real>().solve_right(l, x);
      copy_from_tiles(x, rows);
    });
  });
}

void perform(const HostWork& work, const Update& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    const ShareLayout& layout = work.plan.layout.shares[op.share];
    const Range rows{sliver_top(layout.top[op.columns.begin]),
                     round_up(layout.row_count(), sliver)};
    // So that no task starts within a sliver.
    const Range columns{sliver_top(op.columns.begin + layout.skew) - layout.skew, op.columns.end};
    const Index width = updated_columns(work.team);
    const Index across = columns.piece_count(width);
    work.for_each(rows.piece_count(block_side) * across, [&](Index number, int /*worker*/) {
      update_tile<Real>(work, op, rows.piece(number / across, block_side),
                        overlap(columns.piece(number % across, width), op.columns));
    });
  });
}

void perform(const HostWork& work, const Multiply& op) {
  with_real(work.plan.storage, [&]<class Real>(Real) {
    const VectorKernels<Real>& kernels = work.kernels.solving<Real>();
    const BasicView<const Real> l = work.spaces.view<Real>(op.l);
    const ConstView x = work.spaces.view(op.x);
    const View y = work.spaces.view(op.y);
    if (op.direction == Direction::forward) {
      work.for_each_piece({0, l.rows}, l.columns, [&](Range rows) {
        kernels.columns_forward(l.row_block(rows), x, y.row_block(rows));
      });
    } else {
      work.for_each_piece({0, l.columns}, l.rows, [&](Range columns) {
        kernels.columns_backward(l.block({0, l.rows}, columns), x, y.row_block(columns));
      });
    }
  });
}

void perform(const HostWork& work, const Substitute& op) {
  with_real(work.plan.storage, [&]<class Real>(Real) {
    const VectorKernels<Real>& kernels = work.kernels.solving<Real>();
    const BasicView<const Real> l = work.spaces.view<Real>(op.l);
    const View x = work.spaces.view(op.x);
    const Range all{0, l.rows};
    const Index count = all.piece_count(sliver);
    const bool is_forward = op.direction == Direction::forward;
    for (Index turn = 0; turn < count; ++turn) {
      const Range own = all.piece(is_forward ? turn : count - 1 - turn, sliver);
      const Range below{own.end, l.rows};
      if (!is_forward)
        kernels.columns_backward(l.block(below, own), x.row_block(below), x.row_block(own));
      for (Index v = 0; v < x.columns; ++v) {
        (is_forward ? substitute_forward<Real> : substitute_backward<Real>)(l.block(own, own),
                                                                            &x(own.begin, v));
      }
      if (is_forward)
        kernels.columns_forward(l.block(below, own), x.row_block(own), x.row_block(below));
    }
  });
}

}  // namespace cholfact::mpi
