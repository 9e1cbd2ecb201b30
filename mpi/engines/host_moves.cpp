// The operations that move entries in host memory: packing, and the extend-add.

#include <algorithm>
#include <functional>
#include <numeric>

#include "cpu/tiling.hpp"
#include "engines/host_operations.hpp"

namespace cholfact::mpi {
namespace {

template <class Real>
void prefetch(const Real* first, Count size) {
  for (Count i = 0; i < std::min<Count>(size, 16 * sliver); i += sliver)
    __builtin_prefetch(first + i);
}

template <class From, class To>
void deliver(const From* from, Count size, To* to, Arrival arrival) {
  if (size == 1) {
    *to = static_cast<To>(arrival == Arrival::adds ? *to + *from : *from);
  } else if (arrival == Arrival::adds) {
    std::transform(from, from + size, to, to, std::plus());
  } else {
    std::copy_n(from, size, to);
  }
}

/// Calls visit(from, to, length) for the runs of rows that are consecutive on both sides.
template <class Visit>
void for_each_run(const CopyRows& op, const Visit& visit) {
  for (Index i = 0, end = 0; i < op.count; i = end) {
    const Index from = op.from_rows[i];
    const Index to = op.to_rows[i];
    const auto continues = [&](Index last) {
      return op.from_rows[last] - from == last - i && op.to_rows[last] - to == last - i;
    };
    // Both sides increase, so a run that holds at its last row holds throughout.
    end = i + 1;
    for (Index leap = op.count; leap > 0; leap /= 2) {
      while (end + leap <= op.count && continues(end + leap - 1)) end += leap;
    }
    visit(from, to, end - i);
  }
}

/// A column of a piece where it lies in a front.
template <class Real>
struct Scattered {
  Real& operator[](Index i) const { return data[origin + rows[i]]; }

  Real* data;
  Count origin;
  const Index* rows;
};

/// Calls visit(i, length) for runs of a column's rows. Most rows of a piece lie in long ones, and
/// is_run(i, length) says whether these do.
template <class IsRun, class Visit>
void for_each_run(Index height, const IsRun& is_run, const Visit& visit) {
  Index i = 0;
  for (; i + sliver <= height; i += sliver) {
    if (is_run(i, sliver)) {
      visit(i, std::integral_constant<Index, sliver>());
    } else {
      for (Index row = i; row < i + sliver; ++row) visit(row, std::integral_constant<Index, 1>());
    }
  }
  for (; i < height; ++i) visit(i, std::integral_constant<Index, 1>());
}

template <class Real>
bool is_run(const Scattered<Real>& column, Index i, Index length) {
  return column.rows[i + length - 1] - column.rows[i] == length - 1;
}

bool is_run(const void* /*packed*/, Index /*i*/, Index /*length*/) {
  return true;
}

/// Each side is a Scattered or a packed column.
template <Arrival arrival, class From, class To>
void move_column(const From& from, const To& to, Index height) {
  const auto is_common_run = [&](Index i, Index length) {
    return is_run(from, i, length) && is_run(to, i, length);
  };
  for_each_run(height, is_common_run, [&](Index i, auto length) {
    const auto* __restrict const source = &from[i];
    auto* __restrict const target = &to[i];
    for (Index k = 0; k < length; ++k)
      target[k] = arrival == Arrival::adds ? target[k] + source[k] : source[k];
  });
}

template <class Real>
BasicUpdateMatrix<Real> update_of(const TreeFactor& subforest, Index root) {
  if constexpr (std::is_same_v<Real, float>) {
    return subforest.single_update_of(root);
  } else {
    return subforest.update_of(root);
  }
}

template <class Real>
Scattered<Real> in_parent(const HostWork& work, Index share, const Piece& piece, Index j) {
  return {work.spaces.at<Real>(Space::fronts),
          work.plan.layout.shares[share].origin(piece.to.columns[j]), &piece.to.rows[piece.top(j)]};
}

template <class Real>
Scattered<Real> in_child(const HostWork& work, const Piece& piece, Index j) {
  const Index column = piece.from.columns[j];
  const Index* const rows = &piece.from.rows[piece.top(j)];
  const Index child = piece.child.number;
  if (piece.child.individual)
    return {update_of<Real>(work.subforest, child).column(column), 0, rows};
  return {work.spaces.at<Real>(Space::fronts), work.plan.layout.shares[child].origin(column), rows};
}

/// Calls visit(j, packed) for columns of a piece, which are packed from this place in the wire on.
template <class Real, class Visit>
void for_each_packed(const HostWork& work, const Piece& piece, Range columns, Count wire,
                     const Visit& visit) {
  const auto heights = piece.heights.begin();
  work.for_each_piece(columns, heights[columns.begin], [&](Range some) {
    Real* packed = work.spaces.at<Real>(
        Space::wire, std::reduce(heights + columns.begin, heights + some.begin, wire));
    for (Index j = some.begin; j < some.end; packed += heights[j++]) visit(j, packed);
  });
}

/// Scales the values of a local pivot column, and returns its scaled shift.
Scalar scale_column(const HostWork& work, const Share& share, Index j) {
  const Scalar* const scales = work.spaces.at(Space::guides);
  for (Count p = share.entry_start[j]; p < share.entry_start[j + 1]; ++p) {
    Scalar& value = *work.spaces.at(Space::values, share.entry_sources[p]);
    value = value * scales[share.row_slot(share.entry_rows[p])] * scales[share.column_slot(j)];
  }
  return scales[work.plan.part.vector_rows + share.column_slot(j)];
}

/// A column is still in cache when the children's entries come to it.
template <class Real>
void start_columns(const HostWork& work, Index s, Range columns) {
  const Share& share = work.plan.part.shares[s];
  const ShareLayout& layout = work.plan.layout.shares[s];
  Real* const arena = work.spaces.at<Real>(Space::fronts);
  for (Index j = columns.begin; j < columns.end; ++j) {
    const ShareLayout::Strip& strip = layout.strip_at(j);
    std::fill_n(arena + (layout.origin(j) + strip.top), strip.stride, Real{0});
  }
  for (const Piece& piece : share.kept) {
    const Range own = find_within(piece.to.columns, columns);
    for (Index j = own.begin; j < own.end; ++j) {
      move_column<Arrival::adds>(in_child<Real>(work, piece, j), in_parent<Real>(work, s, piece, j),
                                 piece.heights[j]);
    }
  }
  const std::span entries(work.spaces[Space::values].data, work.plan.part.value_count);
  for (Index j = columns.begin; j < std::min(columns.end, share.pivot_columns()); ++j) {
    const Values values{entries, work.plan.is_single() ? scale_column(work, share, j) : work.shift};
    const Count origin = layout.origin(j);
    share.entries().add_column(values, j, layout.diagonal_rows[j], {0, layout.row_count()},
                               [&](Index i) -> Real& { return arena[origin + i]; });
  }
}

template <class From, class To>
void gather(const HostWork& work, const Gather& op) {
  const Columns<From> from{work.spaces.at<From>(op.from), work.spaces[op.from].stride};
  work.for_each_piece({0, op.columns}, op.items.count, [&](Range columns) {
    To* packed = work.spaces.at<To>(Space::wire, op.wire + columns.begin * op.items.count);
    for (Index j = columns.begin; j < columns.end; ++j) {
      std::span<const Run> later =
          op.items.runs.subspan(std::min<std::size_t>(op.items.runs.size(), 8));
      op.items.for_each_run([&](Run run) {
        // The runs lie far apart, and each would wait for memory.
        if (!later.empty()) {
          prefetch(from.data + j * from.stride + later.front().begin, later.front().length);
          later = later.subspan(1);
        }
        deliver(from.data + j * from.stride + run.begin, run.length, packed, Arrival::replaces);
        packed += run.length;
      });
    }
  });
}

}  // namespace

void perform(const HostWork& work, const Clear& op) {
  const View matrix = work.spaces.view(op.matrix);
  work.for_each_piece({0, matrix.rows}, matrix.columns,
                      [&](Range rows) { clear(matrix.row_block(rows)); });
}

void perform(const HostWork& work, const CopyRows& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    work.for_each_piece({0, op.from.columns}, op.count, [&](Range columns) {
      const BasicView<const Real> from = work.spaces.view<Real>(op.from.column_block(columns));
      const Matrix to = op.to.column_block(columns);
      Real* const target = work.spaces.at<Real>(to.space, to.offset);
      for_each_run(op, [&](Index from_row, Index to_row, Index length) {
        const BasicView<const Real> run = from.row_block({from_row, from_row + length});
        if (to.is_tiled)
          return copy_to_tiles(
              run, BasicBlock<Real>{target, 0, {0, to.columns}, sliver * to.stride}, to_row);
        for (Index j = 0; j < run.columns; ++j) {
          deliver(run.column(j), length, target + Count{j} * to.stride + to_row, op.arrival);
        }
      });
    });
  });
}

void perform(const HostWork& work, const SignColumns& op) {
  const Matrix& matrix = op.matrix;
  const ConstView signs = work.spaces.view(op.signs);
  Scalar* const data = work.spaces.at(matrix.space, matrix.offset);
  const Block block{data,
                    0,
                    {0, matrix.columns},
                    matrix.is_tiled ? sliver * matrix.stride : sliver,
                    matrix.is_tiled ? sliver : matrix.stride};
  work.for_each_piece({0, matrix.columns}, op.count, [&](Range columns) {
    for (Index j = columns.begin; j < columns.end; ++j) {
      for (Index i = 0; i < op.count && signs(0, j) < 0; ++i) *block.at(op.rows[i], j) *= -1;
    }
  });
}

void perform(const HostWork& work, const SignRows& op) {
  const View x = work.spaces.view(op.matrix);
  const ConstView signs = work.spaces.view(op.signs);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.columns && signs(0, i) < 0; ++j) x(i, j) *= -1;
  }
}

void perform(const HostWork& work, const ScaleRows& op) {
  const View x = work.spaces.view(op.matrix);
  const Scalar* const scales = work.spaces.at(Space::guides, op.matrix.offset);
  for (Index j = 0; j < x.columns; ++j)
    std::transform(scales, scales + x.rows, x.column(j), x.column(j), std::multiplies());
}

void perform(const HostWork& work, const Gather& op) {
  if (work.storage == Storage::doubles) return gather<Scalar, Scalar>(work, op);
  op.from == Space::fronts ? gather<float, float>(work, op) : gather<Scalar, float>(work, op);
}

void perform(const HostWork& work, const Scatter& op) {
  const Columns<Scalar> to = work.spaces[op.to];
  work.for_each_piece({0, op.columns}, op.items.count, [&](Range columns) {
    const Scalar* packed = work.spaces.at(Space::wire, op.wire + columns.begin * op.items.count);
    for (Index j = columns.begin; j < columns.end; ++j) {
      op.items.for_each_run([&](Run run) {
        deliver(packed, run.length, to.data + j * to.stride + run.begin, op.arrival);
        packed += run.length;
      });
    }
  });
}

void perform(const HostWork& work, const StartShare& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    const ShareLayout& layout = work.plan.layout.shares[op.share];
    work.for_each_piece({0, layout.column_count()}, layout.row_count(),
                        [&](Range columns) { start_columns<Real>(work, op.share, columns); });
  });
}

void perform(const HostWork& work, const PackPiece& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    for_each_packed<Real>(work, *op.piece, op.columns, op.wire, [&](Index j, Real* packed) {
      move_column<Arrival::replaces>(in_child<Real>(work, *op.piece, j), packed,
                                     op.piece->heights[j]);
    });
  });
}

void perform(const HostWork& work, const AddPiece& op) {
  with_real(work.storage, [&]<class Real>(Real) {
    for_each_packed<Real>(work, *op.piece, op.columns, op.wire, [&](Index j, Real* packed) {
      move_column<Arrival::adds>(packed, in_parent<Real>(work, op.share, *op.piece, j),
                                 op.piece->heights[j]);
    });
  });
}

}  // namespace cholfact::mpi
