#include "fronts/extend_add.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

constexpr Index columns_per_task = 64;

template <class Task>
void for_each_column(ThreadPool& pool, Index count, const Task& task) {
  const Range all{0, count};
  pool.for_each(all.piece_count(columns_per_task), [&](Index number, int /*worker*/) {
    const Range columns = all.piece(number, columns_per_task);
    for (Index j = columns.begin; j < columns.end; ++j) task(j);
  });
}

/// Calls move(from, to, packed) for each entry of the piece, with its offset from `from_origin` of
/// its column in the child, its offset in the parent's arena, and its offset in the packed piece.
template <class Origin, class ToOrigin, class Move>
void for_each_entry(ThreadPool& pool, const Piece& piece, const Origin& from_origin,
                    const ToOrigin& to_origin, const Move& move) {
  const auto rows = static_cast<Index>(piece.from_rows.size());
  for_each_column(pool, static_cast<Index>(piece.columns.size()), [&](Index j) {
    const Piece::Column& column = piece.columns[j];
    const Count from = from_origin(column.from);
    const Count to = to_origin(column.to);
    const Count packed = column.offset - column.first_row;
    for (Index i = column.first_row; i < rows; ++i) {
      move(from + piece.from_rows[i], to + piece.to_rows[i], packed + i);
    }
  });
}

/// A child's update matrix: the entry in local row i and column j is data[origin(j) + i].
class Update {
 public:
  Update(Child child, const Updates& updates, const Scalar* arena) : data_(arena) {
    if (!child.individual) {
      layout_ = &updates.shares[child.number];
    } else if (updates.subforest != nullptr) {
      const ConstView whole = updates.subforest->update_of(child.number);
      data_ = whole.data;
      stride_ = whole.stride;
    } else {
      data_ = nullptr;
    }
  }

  [[nodiscard]] const Scalar* data() const { return data_; }
  [[nodiscard]] Count origin(Index j) const {
    return layout_ != nullptr ? layout_->origin(j) : j * stride_;
  }

 private:
  const Scalar* data_;
  const ShareLayout* layout_ = nullptr;
  Count stride_ = 0;
};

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
  for_each_column(pool, layout.column_count(), [&](Index j) {
    clear(front.view({layout.strip_top(j), layout.row_count()}, {j, j + 1}));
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
  Scalar* const arena = front.arena;
  const auto here = [&](Index j) { return front.layout.origin(j); };
  const auto elsewhere = [](Index /*j*/) { return Count{0}; };
  // Calls move(value, to, packed) for each entry of a piece whose child is on this rank.
  const auto read = [&](const Piece& piece, const auto& to_origin, const auto& move) {
    const Update update(piece.child, updates, arena);
    const Scalar* const data = update.data();
    if (data == nullptr) return;
    for_each_entry(
        pool, piece, [&](Index j) { return update.origin(j); }, to_origin,
        [&](Count from, Count to, Count packed) { move(data[from], to, packed); });
  };

  Scalar* next = scratch;
  for_each_peer(front.share.received, [&](std::span<const Piece> /*pieces*/, int peer, Count size) {
    messages.receive(std::exchange(next, next + size), size, peer, Tag::update);
  });
  for_each_peer(front.share.sent, [&](std::span<const Piece> pieces, int peer, Count size) {
    for (const Piece& piece : pieces) {
      Scalar* const out = std::exchange(next, next + piece.size);
      read(piece, elsewhere, [out](Scalar value, Count /*to*/, Count at) { out[at] = value; });
    }
    messages.send(next - size, size, peer, Tag::update);
  });

  clear_and_add_entries(front, values, pool);
  for (const Piece& piece : front.share.kept) {
    messages.test();
    read(piece, here, [arena](Scalar value, Count to, Count /*at*/) { arena[to] += value; });
  }
  messages.wait();
  next = scratch;
  for (const Piece& piece : front.share.received) {
    const Scalar* const in = std::exchange(next, next + piece.size);
    for_each_entry(pool, piece, elsewhere, here,
                   [arena, in](Count /*from*/, Count to, Count at) { arena[to] += in[at]; });
  }
}

}  // namespace cholfact::mpi
