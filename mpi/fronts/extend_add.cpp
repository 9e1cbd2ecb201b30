#include "fronts/extend_add.hpp"

#include <numeric>

namespace cholfact::mpi {
namespace {

constexpr Index columns_per_task = 64;

/// So few columns are still in cache when the children's entries come to them.
constexpr Index columns_per_start = 8;

/// One column of a piece: its number, and the piece's rows that it has.
struct Column {
  Index number;
  Index first_row;
  Index height;
};

Column column_of(const Piece& piece, Index j) {
  return {j, piece.heights[0] - piece.heights[j], piece.heights[j]};
}

/// Calls visit(column, offset) with the offset that each column has when the piece is packed.
template <class Visit>
void for_each_column(const ThreadTeam& team, const Piece& piece, const Visit& visit) {
  const Range all{0, static_cast<Index>(piece.heights.size())};
  team.for_each_piece(all, columns_per_task, [&](Range columns) {
    const auto heights = piece.heights.begin();
    Count offset = std::reduce(heights, heights + columns.begin, Count{0});
    for (Index j = columns.begin; j < columns.end; offset += heights[j++]) {
      visit(column_of(piece, j), offset);
    }
  });
}

/// A column of a piece where it lies in a front.
template <class Value>
struct Scattered {
  Value& operator[](Index i) const { return data[origin + rows[i]]; }

  Value* data;
  Count origin;
  const Index* rows;
};

Scattered<Scalar> in_parent(const LocalFront& front, const Piece& piece, const Column& column) {
  return {front.arena, front.layout.origin(piece.to.columns[column.number]),
          &piece.to.rows[column.first_row]};
}

Scattered<const Scalar> in_child(const Updates& updates, const Piece& piece, const Column& column) {
  const Index j = piece.from.columns[column.number];
  const Index* const rows = &piece.from.rows[column.first_row];
  if (piece.child.individual) {
    return {updates.subforest->update_of(piece.child.number).column(j), 0, rows};
  }
  return {updates.arena, updates.shares[piece.child.number].origin(j), rows};
}

/// Calls visit(pieces, peer, size) for the pieces of each peer.
template <class Visit>
void for_each_peer(std::span<const Piece> pieces, const Visit& visit) {
  for (auto first = pieces.begin(); first != pieces.end();) {
    Count size = 0;
    auto end = first;
    for (; end != pieces.end() && end->peer == first->peer; ++end) size += end->size;
    visit(std::span(first, end), first->peer, size);
    first = end;
  }
}

bool is_lost(const Updates& updates, const Piece& piece) {
  return piece.child.individual && updates.subforest == nullptr;
}

/// Sets these columns of the share to the sum of the pieces that stay on this rank and of A.
void start_columns(const LocalFront& front, const Values& values, const Updates& updates,
                   Range columns) {
  for (Index j = columns.begin; j < columns.end; ++j) {
    clear(front.view({{front.layout.strip_top(j), front.layout.row_count()}, {j, j + 1}}));
  }
  for (const Piece& piece : front.share.kept) {
    if (is_lost(updates, piece)) continue;
    const Range own = find_within(piece.to.columns, columns);
    for (Index j = own.begin; j < own.end; ++j) {
      const Column column = column_of(piece, j);
      const auto from = in_child(updates, piece, column);
      const auto to = in_parent(front, piece, column);
      for (Index i = 0; i < column.height; ++i) to[i] += from[i];
    }
  }
  const Share& share = front.share;
  for (Index j = columns.begin; j < std::min(columns.end, share.pivot_columns()); ++j) {
    const Count origin = front.layout.origin(j);
    share.entries().add_column(values, j, front.diagonal_row(j), front.extent().rows,
                               [&](Index i) -> Scalar& { return front.arena[origin + i]; });
  }
}

}  // namespace

Traffic extend_add_traffic(const Share& share) {
  Traffic traffic;
  for (const auto* pieces : {&share.sent, &share.received}) {
    for_each_peer(*pieces, [&](std::span<const Piece> /*pieces*/, int /*peer*/, Count size) {
      ++traffic.messages;
      traffic.bytes += size * scalar_bytes;
    });
  }
  return traffic;
}

void assemble(const LocalFront& front, const Values& values, const Updates& updates,
              Scalar* scratch, Messages& messages, const ThreadTeam& team) {
  Scalar* next = scratch;
  for_each_peer(front.share.received, [&](std::span<const Piece> /*pieces*/, int peer, Count size) {
    messages.receive(std::exchange(next, next + size), size, peer, Tag::update);
  });
  for_each_peer(front.share.sent, [&](std::span<const Piece> pieces, int peer, Count size) {
    for (const Piece& piece : pieces) {
      Scalar* const packed = std::exchange(next, next + piece.size);
      if (is_lost(updates, piece)) continue;
      for_each_column(team, piece, [&](const Column& column, Count offset) {
        const auto from = in_child(updates, piece, column);
        for (Index i = 0; i < column.height; ++i) packed[offset + i] = from[i];
      });
    }
    messages.send(next - size, size, peer, Tag::update);
  });

  // MPI moves long messages only during its calls.
  const Range all{0, front.layout.column_count()};
  team.for_each(all.piece_count(columns_per_start), [&](Index number, int worker) {
    if (worker == 0) messages.test();
    start_columns(front, values, updates, all.piece(number, columns_per_start));
  });
  messages.wait();
  next = scratch;
  for (const Piece& piece : front.share.received) {
    const Scalar* const packed = std::exchange(next, next + piece.size);
    for_each_column(team, piece, [&](const Column& column, Count offset) {
      const auto to = in_parent(front, piece, column);
      for (Index i = 0; i < column.height; ++i) to[i] += packed[offset + i];
    });
  }
}

}  // namespace cholfact::mpi
