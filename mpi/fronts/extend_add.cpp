#include "fronts/extend_add.hpp"

#include <numeric>

namespace cholfact::mpi {
namespace {

constexpr Index columns_per_task = 64;

/// One column of a piece: its number, the piece's rows that it has, and its offset when packed.
struct Column {
  Index number;
  Index first_row;
  Index height;
  Count offset;
};

template <class Visit>
void for_each_column(ThreadPool& pool, const Piece& piece, const Visit& visit) {
  const Range all{0, static_cast<Index>(piece.heights.size())};
  pool.for_each_piece(all, columns_per_task, [&](Range columns) {
    const auto heights = piece.heights.begin();
    Count offset = std::reduce(heights, heights + columns.begin, Count{0});
    for (Index j = columns.begin; j < columns.end; offset += heights[j++]) {
      visit(Column{j, heights[0] - heights[j], heights[j], offset});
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

void clear_and_add_entries(const LocalFront& front, const Scalar* values, ThreadPool& pool) {
  const ShareLayout& layout = front.layout;
  const Range all{0, layout.column_count()};
  pool.for_each_piece(all, columns_per_task, [&](Range columns) {
    for (Index j = columns.begin; j < columns.end; ++j) {
      clear(front.view({layout.strip_top(j), layout.row_count()}, {j, j + 1}));
    }
  });
  for (const Entry& entry : front.share.entries) {
    front.arena[layout.origin(entry.column) + entry.row] = values[entry.source];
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

void assemble(const LocalFront& front, const Scalar* values, const Updates& updates,
              Scalar* scratch, Messages& messages, ThreadPool& pool) {
  const auto is_lost = [&](const Piece& piece) {
    return piece.child.individual && updates.subforest == nullptr;
  };
  Scalar* next = scratch;
  for_each_peer(front.share.received, [&](std::span<const Piece> /*pieces*/, int peer, Count size) {
    messages.receive(std::exchange(next, next + size), size, peer, Tag::update);
  });
  for_each_peer(front.share.sent, [&](std::span<const Piece> pieces, int peer, Count size) {
    for (const Piece& piece : pieces) {
      Scalar* const packed = std::exchange(next, next + piece.size);
      if (is_lost(piece)) continue;
      for_each_column(pool, piece, [&](const Column& column) {
        const auto from = in_child(updates, piece, column);
        for (Index i = 0; i < column.height; ++i) packed[column.offset + i] = from[i];
      });
    }
    messages.send(next - size, size, peer, Tag::update);
  });

  clear_and_add_entries(front, values, pool);
  for (const Piece& piece : front.share.kept) {
    messages.test();
    if (is_lost(piece)) continue;
    for_each_column(pool, piece, [&](const Column& column) {
      const auto from = in_child(updates, piece, column);
      const auto to = in_parent(front, piece, column);
      for (Index i = 0; i < column.height; ++i) to[i] += from[i];
    });
  }
  messages.wait();
  next = scratch;
  for (const Piece& piece : front.share.received) {
    const Scalar* const packed = std::exchange(next, next + piece.size);
    for_each_column(pool, piece, [&](const Column& column) {
      const auto to = in_parent(front, piece, column);
      for (Index i = 0; i < column.height; ++i) to[i] += packed[column.offset + i];
    });
  }
}

}  // namespace cholfact::mpi
