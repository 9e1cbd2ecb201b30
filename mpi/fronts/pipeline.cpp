#include "fronts/pipeline.hpp"

#include <algorithm>

#include "fronts/share_arithmetic.hpp"

namespace cholfact::mpi {
namespace {

Count panel_width(const Share& share) {
  return std::min(share.grid.block_size(), share.pivots.size());
}

/// A slot holds a diagonal block, the panel's local rows, those rows again as they leave for the
/// grid's columns, and the rows that arrive for the local columns.
Count slot_size(const Share& share) {
  return panel_width(share) *
         (panel_width(share) + 2 * std::ssize(share.rows) + std::ssize(share.columns));
}

/// The increasing local indices from `first` on.
std::span<const Index> from(Index first, const std::vector<Index>& indices) {
  return {std::lower_bound(indices.begin(), indices.end(), first), indices.end()};
}

}  // namespace

/// The factorization of one front.
class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const LocalFront& front, Scalar* scratch, Accelerator* gpu)
      : pipeline_(pipeline),
        pool_(pipeline.pool_),
        front_(front),
        share_(front.share),
        layout_(front.layout),
        scratch_(scratch),
        arithmetic_(front, gpu, pool_, pipeline.flags_, [this] { keep_messages_moving(); }) {}

  Index factor(Meter& meter) {
    const Index steps = front_.block_count();
    for (Index k = 0; k < std::min(steps, slot_count - 1); ++k) post_receives(step(k));
    if (const Step first = step(0); first.owns_panel()) {
      if (first.has_diagonal()) factor_diagonal(first);
      finish_panel(first);
    }
    for (Index k = 0; k < steps; ++k) {
      if (k + slot_count - 1 < steps) post_receives(step(k + slot_count - 1));
      const Step now = step(k);
      collect(now);
      if (meter.has_stopped()) arithmetic_.skip_updates();
      arithmetic_.begin_step(now.columns, now.for_rows, now.for_columns);
      if (k + 1 < steps && step(k + 1).owns_panel()) {
        update_looking_ahead(step(k + 1));
      } else {
        arithmetic_.update(beyond(now));
      }
      arithmetic_.end_step();
      if (meter.is_heard()) meter.add(flops_of(now));
    }
    for (Slot& slot : pipeline_.slots_) slot.sends.wait();
    arithmetic_.finish();
    return failed_;
  }

 private:
  /// A block of pivots, with its slot's memory.
  struct Step : LocalFront::Block {
    Slot& slot;
    View diagonal;
    PanelRows for_rows;
    Scalar* leaving = nullptr;
    Scalar* arriving = nullptr;
    /// The same memory serves every step.
    PanelRows for_columns;

    [[nodiscard]] bool owns_panel() const { return columns.size() > 0; }
  };

  [[nodiscard]] Step step(Index k) const {
    const LocalFront::Block block = front_.block(k);
    const Count width = panel_width(share_);
    Scalar* const diagonal =
        scratch_ + width * layout_.column_count() + k % slot_count * slot_size(share_);
    Scalar* const for_rows = diagonal + width * width;
    const Count panel = width * layout_.row_count();
    return {block,
            pipeline_.slots_[k % slot_count],
            {diagonal, block.width, block.width, block.width},
            {for_rows, block.rows.end, layout_.row_count(), block.width},
            for_rows + panel,
            for_rows + 2 * panel,
            {scratch_, block.columns.end, layout_.column_count(), block.width}};
  }

  /// Near enough for a meter.
  [[nodiscard]] double flops_of(const Step& step) const {
    double entries = 0;
    for (Index j = step.columns.end; j < layout_.column_count(); ++j) {
      entries += layout_.row_count() - layout_.top[j];
    }
    return 2 * entries * step.width;
  }

  [[nodiscard]] int rank_at(int row, int column) const {
    return share_.grid.rank_at({row, column});
  }

  /// Calls visit(row, columns) for each grid row, with the local columns that it has the step's
  /// panel for.
  template <class Visit>
  void for_each_source(const Step& step, const Visit& visit) const {
    for (const int row : share_.grid_rows) {
      visit(row, from(step.columns.end, layout_.columns_by_grid_row[row]));
    }
  }

  void post_receives(const Step& step) const {
    step.slot.sends.wait();
    if (!step.owns_panel()) {
      step.slot.panel.receive(step.for_rows.view.data, step.for_rows.size(),
                              rank_at(share_.place.row, step.owner.column), Tag::panel);
    } else if (!step.has_diagonal()) {
      step.slot.diagonal.receive(step.diagonal.data, Count{step.width} * step.width,
                                 share_.grid.rank_at(step.owner), Tag::diagonal);
    }
    Scalar* next = step.arriving;
    for_each_source(step, [&](int row, std::span<const Index> columns) {
      const Count size = std::ssize(columns) * step.width;
      if (row != share_.place.row) {
        step.slot.panel.receive(next, size, rank_at(row, step.owner.column), Tag::panel);
      }
      next += size;
    });
  }

  void factor_diagonal(const Step& step) {
    const Index failed = arithmetic_.factor({step.rows, step.columns}, step.diagonal);
    if (failed != none && failed_ == none) failed_ = step.columns.begin + failed;
    send_down_column(step, step.diagonal.data, Count{step.width} * step.width, share_.place.column,
                     Tag::diagonal);
  }

  /// Solves the panel's local rows against the diagonal block, and sends them.
  void finish_panel(const Step& step) {
    step.slot.diagonal.wait();
    arithmetic_.solve(step.diagonal, step.columns, step.for_rows);

    Scalar* next = step.leaving;
    for (const int column : share_.grid_columns) {
      if (column != share_.place.column) {
        step.slot.sends.send(step.for_rows.view.data, step.for_rows.size(),
                             rank_at(share_.place.row, column), Tag::panel);
      }
      if (share_.grid_rows.size() == 1) continue;
      const std::span<const Index> rows = rows_for(step, column);
      const Scalar* packed = step.for_rows.view.data;
      if (std::ssize(rows) < step.for_rows.view.rows) {
        packed = std::exchange(next, step.for_rows.gather(rows, next, pool_));
      }
      send_down_column(step, packed, std::ssize(rows) * step.width, column, Tag::panel);
    }
  }

  /// To the other rows of a grid column. This rank's row gets nothing that it lacks.
  void send_down_column(const Step& step, const Scalar* data, Count size, int column,
                        Tag tag) const {
    for (const int row : share_.grid_rows) {
      if (row != share_.place.row) step.slot.sends.send(data, size, rank_at(row, column), tag);
    }
  }

  [[nodiscard]] std::span<const Index> rows_for(const Step& step, int grid_column) const {
    return from(step.rows.end, layout_.rows_by_grid_column[grid_column]);
  }

  /// Waits for the step's panel, and puts together the rows that match the local columns.
  void collect(const Step& step) const {
    // An owner has its own rows already, and copies them while the others' arrive.
    if (!step.owns_panel()) step.slot.panel.wait();
    step.for_columns.take(from(step.columns.end, layout_.columns_by_grid_row[share_.place.row]),
                          step.for_rows, rows_for(step, share_.place.column), pool_,
                          [&] { step.slot.panel.test(); });
    step.slot.panel.wait();
    Scalar* next = step.arriving;
    for_each_source(step, [&](int row, std::span<const Index> columns) {
      if (row != share_.place.row) step.for_columns.scatter(columns, next, pool_);
      next += std::ssize(columns) * step.width;
    });
  }

  /// What lies under and to the right of the step's block.
  [[nodiscard]] Tile beyond(const Step& step) const {
    return {{step.rows.end, layout_.row_count()}, {step.columns.end, layout_.column_count()}};
  }

  void update_looking_ahead(const Step& next) {
    if (next.has_diagonal()) {
      arithmetic_.update({next.rows, next.columns});
      factor_diagonal(next);
    }
    const Tile rest = beyond(next);
    arithmetic_.update({rest.rows, next.columns});
    if (arithmetic_.offloads()) {
      // A GPU takes its work in order, so any more now would hold up the panel.
      finish_panel(next);
      return arithmetic_.update(rest);
    }

    // Until the diagonal block comes there is other work. The tiles are the same either way, and so
    // are the bits.
    Range tiles = arithmetic_.tiles_of(rest);
    while (tiles.size() > 0 && !next.slot.diagonal.test()) {
      const Range few = tiles.piece(0, pool_.workers());
      arithmetic_.update(rest, few);
      tiles.begin = few.end;
    }
    finish_panel(next);
    arithmetic_.update(rest, tiles);
  }

  /// MPI moves long messages only during its calls.
  void keep_messages_moving() const {
    for (Slot& slot : pipeline_.slots_) {
      if (!slot.sends.test() || !slot.panel.test()) return;
    }
  }

  Pipeline& pipeline_;
  ThreadPool& pool_;
  const LocalFront& front_;
  const Share& share_;
  const ShareLayout& layout_;
  Scalar* scratch_;
  ShareArithmetic arithmetic_;
  Index failed_ = none;
};

Traffic Pipeline::traffic(const Share& share) {
  const Count rows = std::ssize(share.grid_rows);
  const Count columns = std::ssize(share.grid_columns);
  return {rows * (columns + 1), slot_size(share) * (rows + columns) * scalar_bytes};
}

Count Pipeline::scratch_size(const Share& share) {
  if (share.rows.empty()) return 0;
  const Count slots = std::min(slot_count, share.grid.block_count(share.pivots));
  return panel_width(share) * std::ssize(share.columns) + slots * slot_size(share);
}

Count Pipeline::device_size(const Share& share, const ShareLayout& layout) {
  return layout.panel_size + layout.update_size + slot_size(share);
}

Pipeline::Pipeline(const Communicator& communicator, Traffic most, Index most_strips,
                   ThreadPool& pool, const NodeMemory& memory)
    : slots_{Slot(communicator, most, {&memory, &pool}), Slot(communicator, most, {&memory, &pool}),
             Slot(communicator, most, {&memory, &pool})},
      pool_(pool) {
  flags_.reserve(most_strips);
}

Index Pipeline::factor(const LocalFront& front, Scalar* scratch, Accelerator* gpu, Meter& meter) {
  return front.share.rows.empty() ? none : Run(*this, front, scratch, gpu).factor(meter);
}

Count Pipeline::take_bytes_sent() {
  Count bytes = 0;
  for (Slot& slot : slots_) bytes += slot.sends.take_bytes_sent();
  return bytes;
}

}  // namespace cholfact::mpi
