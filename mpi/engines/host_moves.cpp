// The operations that move entries in host memory: packing, and the extend-add.

#include <algorithm>
#include <functional>
#include <numeric>

#include "cpu/tiling.hpp"
#include "engines/host_operations.hpp"

namespace cholfact::mpi {
namespace {

void prefetch(const Scalar* first, Count size) {
  for (Count i = 0; i < std::min<Count>(size, 16 * sliver); i += sliver)
    __builtin_prefetch(first + i);
}

void deliver(const Scalar* from, Count size, Scalar* to, Arrival arrival) {
  if (size == 1) {
    *to = arrival == Arrival::adds ? *to + *from : *from;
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
struct Scattered {
  Scalar& operator[](Index i) const { return data[origin + rows[i]]; }

  Scalar* data;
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

bool is_run(const Scattered& column, Index i, Index length) {
  return column.rows[i + length - 1] - column.rows[i] == length - 1;
}

bool is_run(const Scalar* /*packed*/, Index /*i*/, Index /*length*/) {
  return true;
}

/// Each side is a Scattered or a packed column.
template <Arrival arrival, class From, class To>
void move_column(const From& from, const To& to, Index height) {
  const auto is_common_run = [&](Index i, Index length) {
    return is_run(from, i, length) && is_run(to, i, length);
  };
  for_each_run(height, is_common_run, [&](Index i, auto length) {
    const Scalar* __restrict const source = &from[i];
    Scalar* __restrict const target = &to[i];
    for (Index k = 0; k < length; ++k)
      target[k] = arrival == Arrival::adds ? target[k] + source[k] : source[k];
  });
}

Scattered in_parent(const HostWork& work, Index share, const Piece& piece, Index j) {
  return {work.spaces[Space::fronts].data,
          work.plan.layout.shares[share].origin(piece.to.columns[j]), &piece.to.rows[piece.top(j)]};
}

Scattered in_child(const HostWork& work, const Piece& piece, Index j) {
  const Index column = piece.from.columns[j];
  const Index* const rows = &piece.from.rows[piece.top(j)];
  const Index child = piece.child.number;
  if (piece.child.individual) return {work.subforest.update_of(child).column(column), 0, rows};
  return {work.spaces[Space::fronts].data, work.plan.layout.shares[child].origin(column), rows};
}

/// Calls visit(j, packed) for columns of a piece, which are packed from this place in the wire on.
template <class Visit>
void for_each_packed(const HostWork& work, const Piece& piece, Range columns, Count wire,
                     const Visit& visit) {
  const auto heights = piece.heights.begin();
  work.for_each_piece(columns, heights[columns.begin], [&](Range some) {
    Scalar* packed = work.spaces.at(
        Space::wire, std::reduce(heights + columns.begin, heights + some.begin, wire));
    for (Index j = some.begin; j < some.end; packed += heights[j++]) visit(j, packed);
  });
}

/// A column is still in cache when the children's entries come to it.
void start_columns(const HostWork& work, Index s, Range columns) {
  const Share& share = work.plan.part.shares[s];
  const ShareLayout& layout = work.plan.layout.shares[s];
  Scalar* const arena = work.spaces[Space::fronts].data;
  for (Index j = columns.begin; j < columns.end; ++j) {
    const ShareLayout::Strip& strip = layout.strip_at(j);
    std::fill_n(arena + (layout.origin(j) + strip.top), strip.stride, Scalar{0});
  }
  for (const Piece& piece : share.kept) {
    const Range own = find_within(piece.to.columns, columns);
    for (Index j = own.begin; j < own.end; ++j) {
      move_column<Arrival::adds>(in_child(work, piece, j), in_parent(work, s, piece, j),
                                 piece.heights[j]);
    }
  }
  const Values values{std::span(work.spaces[Space::values].data, work.plan.part.value_count),
                      work.shift};
  for (Index j = columns.begin; j < std::min(columns.end, share.pivot_columns()); ++j) {
    const Count origin = layout.origin(j);
    share.entries().add_column(values, j, layout.diagonal_rows[j], {0, layout.row_count()},
                               [&](Index i) -> Scalar& { return arena[origin + i]; });
  }
}

}  // namespace

void perform(const HostWork& work, const Clear& op) {
  const View matrix = work.spaces.view(op.matrix);
  work.for_each_piece({0, matrix.rows}, matrix.columns,
                      [&](Range rows) { clear(matrix.row_block(rows)); });
}

void perform(const HostWork& work, const CopyRows& op) {
  work.for_each_piece({0, op.from.columns}, op.count, [&](Range columns) {
    const ConstView from = work.spaces.view(op.from.column_block(columns));
    const Matrix to = op.to.column_block(columns);
    Scalar* const target = work.spaces.at(to.space, to.offset);
    for_each_run(op, [&](Index from_row, Index to_row, Index length) {
      const ConstView run = from.row_block({from_row, from_row + length});
      if (to.is_tiled)
        return copy_to_tiles(run, {target, 0, {0, to.columns}, sliver * to.stride}, to_row);
      for (Index j = 0; j < run.columns; ++j) {
        deliver(run.column(j), length, target + Count{j} * to.stride + to_row, op.arrival);
      }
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

void perform(const HostWork& work, const Gather& op) {
  const Columns<Scalar> from = work.spaces[op.from];
  work.for_each_piece({0, op.columns}, op.items.count, [&](Range columns) {
    Scalar* packed = work.spaces.at(Space::wire, op.wire + columns.begin * op.items.count);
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
  const ShareLayout& layout = work.plan.layout.shares[op.share];
  work.for_each_piece({0, layout.column_count()}, layout.row_count(),
                      [&](Range columns) { start_columns(work, op.share, columns); });
}

void perform(const HostWork& work, const PackPiece& op) {
  for_each_packed(work, *op.piece, op.columns, op.wire, [&](Index j, Scalar* packed) {
    move_column<Arrival::replaces>(in_child(work, *op.piece, j), packed, op.piece->heights[j]);
  });
}

void perform(const HostWork& work, const AddPiece& op) {
  for_each_packed(work, *op.piece, op.columns, op.wire, [&](Index j, Scalar* packed) {
    move_column<Arrival::adds>(packed, in_parent(work, op.share, *op.piece, j),
                               op.piece->heights[j]);
  });
}

}  // namespace cholfact::mpi
