#include "engines/lowering.hpp"

#include <numeric>
#include <unordered_set>

namespace cholfact::mpi {
namespace {

/// Items in so few runs are moved run by run, and need no list.
constexpr Count most_unlisted_runs = 4;

accel_operand with_lists(accel_operand operand, const Count* rows, const Count* columns = nullptr) {
  operand.rows = rows;
  operand.columns = columns;
  return operand;
}

accel_operation_kind kind_of(Arrival arrival) {
  return arrival == Arrival::adds ? ACCEL_ADD : ACCEL_ASSIGN;
}

/// One operation may not add to an entry twice, so this cuts the items before each repeat.
std::vector<Run> cut_at_repeats(const Items& items) {
  std::vector<Run> parts(1);
  std::unordered_set<Count> seen;
  items.for_each_run([&](Run run) {
    for (Count item = run.begin; item < run.begin + run.length; ++item) {
      if (!seen.insert(item).second) {
        seen = {item};
        parts.push_back({parts.back().begin + parts.back().length, 0});
      }
      ++parts.back().length;
    }
  });
  return parts;
}

class Lowered {
 public:
  Lowered(const Lowering& lowering, Storage storage)
      : plan_(lowering.plan),
        storage_(storage),
        spaces_(lowering.spaces),
        update_of_(lowering.update_of),
        lists_(lowering.lists) {}

  std::vector<accel_operation> take() { return std::move(operations_); }

  void operator()(const Clear& op) { add(ACCEL_CLEAR, op.matrix); }

  void operator()(const CopyRows& op) {
    add(kind_of(op.arrival), op.count, op.from.columns, rows_of(op.to, op.to_rows)).a =
        rows_of(op.from, op.from_rows);
  }

  void operator()(const SignColumns& op) {
    add(ACCEL_SIGN_COLUMNS, op.count, op.matrix.columns, rows_of(op.matrix, op.rows)).a =
        operand(op.signs);
  }
  void operator()(const SignRows& op) { add(ACCEL_SIGN_ROWS, op.matrix).a = operand(op.signs); }

  void operator()(const ScaleRows& op) {
    add(ACCEL_SCALE_ROWS, op.matrix).a = plain(Space::guides, op.matrix.offset);
  }

  void operator()(const Gather& op) {
    for_each_part(op.from, op.items, op.wire, false,
                  [&](Count rows, accel_operand own, accel_operand packed) {
                    add(ACCEL_ASSIGN, rows, op.columns, packed).a = own;
                  });
  }

  void operator()(const Scatter& op) {
    const bool adds = op.arrival == Arrival::adds;
    for_each_part(op.to, op.items, op.wire, adds,
                  [&](Count rows, accel_operand own, accel_operand packed) {
                    add(kind_of(op.arrival), rows, op.columns, own).a = packed;
                  });
  }

  void operator()(const StartShare& op) {
    const Share& share = plan_.part.shares[op.share];
    const ShareLayout& layout = plan_.layout.shares[op.share];
    add(ACCEL_CLEAR, layout.panel_size, 1, plain(Space::fronts, layout.panel_offset));
    add(ACCEL_CLEAR, layout.update_size, 1, plain(Space::fronts, layout.update_offset));
    for (const Piece& piece : share.kept) {
      const Range all{0, static_cast<Index>(piece.heights.size())};
      move_piece(ACCEL_ADD, piece, all, in_child(piece, 0), in_parent(op.share, piece, 0));
    }
    if (share.pivot_columns() == 0) return;
    add_entries(share, layout);
    add_shift(share, layout);
  }

  void operator()(const PackPiece& op) {
    const Piece& piece = *op.piece;
    move_piece(ACCEL_ASSIGN, piece, op.columns, in_child(piece, op.columns.begin),
               packed(piece, op.columns.begin, op.wire));
  }

  void operator()(const AddPiece& op) {
    const Piece& piece = *op.piece;
    move_piece(ACCEL_ADD, piece, op.columns, packed(piece, op.columns.begin, op.wire),
               in_parent(op.share, piece, op.columns.begin));
  }

  void operator()(const FactorDiagonal& op) { add(ACCEL_CHOLESKY, op.block); }
  void operator()(const FactorSigned& op) {
    accel_operation& factor = add(ACCEL_FACTOR_SIGNED, op.block);
    factor.a = plain(Space::guides, op.guides);
    factor.b = plain(Space::guides, 0);
  }
  void operator()(const SolvePanel& op) {
    add(ACCEL_SOLVE_RIGHT, op.panel).a = operand(op.diagonal);
  }

  void operator()(const Update& op) {
    const ShareLayout& layout = plan_.layout.shares[op.share];
    const Index first = op.columns.begin;
    // An even row lets the operand be read in pairs.
    const Index top = layout.top[first] / 2 * 2;
    const accel_operand c = with_lists(plain(Space::fronts, top), nullptr,
                                       list({&layout.strips, 0}, first, layout.column_count(),
                                            [&](Index j) { return layout.origin(j); }));
    accel_operation& product =
        add(ACCEL_SUBTRACT_OUTER, layout.row_count() - top, op.columns.size(), c);
    product.depth = op.for_rows.matrix.columns;
    product.a = rows_of(op.for_rows.matrix, {.shift = top - op.for_rows.first});
    product.b =
        rows_of(op.for_columns.matrix, {.shift = first + layout.skew - op.for_columns.first});
    product.tops = list(layout.top, first);
    product.first_row = top;
  }

  void operator()(const FinishOffloading& /*op*/) const {}

  void operator()(const Multiply& op) {
    accel_operation& product =
        add(op.direction == Direction::forward ? ACCEL_SUBTRACT_PRODUCT : ACCEL_SUBTRACT_TRANSPOSED,
            op.y);
    product.depth = op.x.rows;
    product.a = operand(op.l);
    product.b = operand(op.x);
  }

  void operator()(const Substitute& op) {
    add(op.direction == Direction::forward ? ACCEL_SUBSTITUTE : ACCEL_SUBSTITUTE_TRANSPOSED, op.x)
        .a = operand(op.l);
  }

 private:
  accel_operation& add(accel_operation_kind kind, Count rows, Count columns, accel_operand c) {
    accel_operation& op = operations_.emplace_back();
    op.size = sizeof op;
    op.kind = kind;
    op.rows = rows;
    op.columns = columns;
    op.c = c;
    return op;
  }

  accel_operation& add(accel_operation_kind kind, const Matrix& c) {
    return add(kind, c.rows, c.columns, operand(c));
  }

  /// The list of item_at(i) for each i below the count, from item `first` on.
  template <class ItemAt>
  const Count* list(DeviceLists::Key key, Index first, Count count, const ItemAt& item_at) {
    return lists_.find(key, first, [&](const auto& append) {
      for (Index i = 0; i < count; ++i) append(item_at(i));
    });
  }

  const Count* list(const std::vector<Index>& items, Index first = 0) {
    return list({&items, 0}, first, std::ssize(items), [&](Index i) { return items[i]; });
  }

  [[nodiscard]] accel_operand plain(Space space, Count offset = 0, Count stride = 0) const {
    const Storage storage = space == Space::fronts                             ? plan_.storage
                            : space == Space::wire || space == Space::operands ? storage_
                                                                               : Storage::doubles;
    return with_real(storage, [&]<class Real>(Real) {
      return accel_operand{spaces_.at<Real>(space, offset), stride, nullptr, nullptr,
                           packing_of(storage) - 1};
    });
  }

  [[nodiscard]] accel_operand operand(const Matrix& matrix) const {
    return plain(matrix.space, matrix.offset, matrix.stride);
  }

  accel_operand rows_of(const Matrix& matrix, const RowList& rows) {
    return with_lists(plain(matrix.space, matrix.offset + rows.shift, matrix.stride),
                      rows.list != nullptr ? list(*rows.list, rows.first) : nullptr);
  }

  /// Calls visit(count, own, packed) for parts of the items, in a space and in the wire.
  template <class Visit>
  void for_each_part(Space space, const Items& items, Count wire, bool may_repeat,
                     const Visit& visit) {
    const Count stride = spaces_[space].stride;
    const auto packed_from = [&](Count item) {
      return plain(Space::wire, wire + item, items.count);
    };
    Count runs = 0;
    items.for_each_run([&](Run /*run*/) { ++runs; });
    if (runs <= most_unlisted_runs) {
      Count done = 0;
      items.for_each_run([&](Run run) {
        visit(run.length, plain(space, run.begin, stride), packed_from(done));
        done += run.length;
      });
      return;
    }
    const auto fill = [&](const auto& append) {
      items.for_each_run([&](Run run) {
        for (Count item = run.begin; item < run.begin + run.length; ++item) append(item);
      });
    };
    for (const Run part : may_repeat ? cut_at_repeats(items) : std::vector{Run{0, items.count}}) {
      const Count* const rows = lists_.find({items.runs.data(), items.skipped}, part.begin, fill);
      visit(part.length, with_lists(plain(space, 0, stride), rows), packed_from(part.begin));
    }
  }

  // A piece's columns from `first` on, in its child, in its parent, and in the wire.

  accel_operand in_child(const Piece& piece, Index first) {
    const Index child = piece.child.number;
    const std::vector<Index>& columns = piece.from.columns;
    accel_operand data = plain(Space::fronts);
    const Columns<void> update =
        piece.child.individual ? update_of_(child) : Columns<void>{data.data};
    data.data = update.data;
    const auto origin = [&](Index j) {
      return piece.child.individual ? columns[j] * update.stride
                                    : plan_.layout.shares[child].origin(columns[j]);
    };
    return with_lists(data, list(piece.from.rows),
                      list({&columns, 0}, first, std::ssize(columns), origin));
  }

  accel_operand in_parent(Index share, const Piece& piece, Index first) {
    const std::vector<Index>& columns = piece.to.columns;
    const auto origin = [&](Index j) { return plan_.layout.shares[share].origin(columns[j]); };
    return with_lists(plain(Space::fronts), list(piece.to.rows),
                      list({&columns, 0}, first, std::ssize(columns), origin));
  }

  accel_operand packed(const Piece& piece, Index first, Count wire) {
    const std::vector<Index>& heights = piece.heights;
    Count start = 0;
    const auto origin = [&](Index j) {
      return std::exchange(start, start + heights[j]) - piece.top(j);
    };
    const Count before = std::reduce(heights.begin(), heights.begin() + first, Count{0});
    return with_lists(plain(Space::wire, wire - before), nullptr,
                      list({&heights, 0}, first, std::ssize(heights), origin));
  }

  void move_piece(accel_operation_kind kind, const Piece& piece, Range columns, accel_operand from,
                  accel_operand to) {
    accel_operation& op = add(kind, piece.heights[0], columns.size(), to);
    op.a = from;
    op.tops = list({&piece.heights, 1}, columns.begin, std::ssize(piece.heights),
                   [&](Index j) { return piece.top(j); });
  }

  void add_entries(const Share& share, const ShareLayout& layout) {
    const auto list_entries = [&](Count which, const auto& item_of) {
      return lists_.find({&share.entry_rows, which}, 0, [&](const auto& append) {
        share.for_each_entry(
            [&](Index i, Index j, Count source) { append(item_of(i, j, source)); });
      });
    };
    const Count* const places =
        list_entries(0, [&](Index i, Index j, Count) { return layout.origin(j) + i; });
    const Count* const sources = list_entries(1, [](Index, Index, Count source) { return source; });
    const Count count = std::ssize(share.entry_rows);
    const accel_operand values = with_lists(plain(Space::values), sources);
    if (plan_.is_single()) {
      for (const Count* slots :
           {list_entries(2, [&](Index i, Index, Count) { return share.row_slot(i); }),
            list_entries(3, [&](Index, Index j, Count) { return share.column_slot(j); })}) {
        add(ACCEL_SCALE_ROWS, count, 1, values).a = with_lists(plain(Space::guides), slots);
      }
    }
    add(ACCEL_ADD, count, 1, with_lists(plain(Space::fronts), places)).a = values;
  }

  /// The diagonal is taken as one row, so that a stride of 0 repeats the shift.
  void add_shift(const Share& share, const ShareLayout& layout) {
    std::vector<Index> own;
    for (Index j = 0; j < share.pivot_columns(); ++j) {
      if (layout.diagonal_rows[j] != none) own.push_back(j);
    }
    const auto list_own = [&](Count which, const auto& item_of) {
      return list({&layout.diagonal_rows, which}, 0, std::ssize(own),
                  [&](Index k) { return item_of(own[k]); });
    };
    const Count* const places =
        list_own(0, [&](Index j) { return layout.origin(j) + layout.diagonal_rows[j]; });
    add(ACCEL_ADD, 1, std::ssize(own), with_lists(plain(Space::fronts), nullptr, places)).a =
        plan_.is_single() ? with_lists(plain(Space::guides, plan_.part.vector_rows), nullptr,
                                       list_own(1, [&](Index j) { return share.column_slot(j); }))
                          : plain(Space::values, plan_.part.value_count);
  }

  const RankPlan& plan_;
  Storage storage_;
  const Spaces& spaces_;
  const std::function<Columns<void>(Index)>& update_of_;
  DeviceLists& lists_;
  std::vector<accel_operation> operations_;
};

}  // namespace

std::vector<accel_operation> Lowering::operator()(const Schedule& schedule,
                                                  const Task& task) const {
  Lowered lowered(*this, schedule.storage);
  for (const Operation& operation : task.operations) std::visit(lowered, operation);
  return lowered.take();
}

}  // namespace cholfact::mpi
