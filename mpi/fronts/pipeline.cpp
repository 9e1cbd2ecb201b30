#include "fronts/pipeline.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

/// A triangular solve is shared among threads in pieces of this many rows.
constexpr Index rows_per_solve = 256;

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

/// Part of a panel, whose rows go by the local rows or columns that they match.
struct Operand {
  Operand(Scalar* data, Index first_index, Index end_index, Index width)
      : view{data, end_index - first_index, width, end_index - first_index}, first(first_index) {}

  [[nodiscard]] View at(Range range) const {
    return view.row_block({range.begin - first, range.end - first});
  }
  [[nodiscard]] Count size() const { return Count{view.rows} * view.columns; }

  /// Packs the chosen rows, and returns the end of what it wrote.
  Scalar* gather(std::span<const Index> chosen, Scalar* packed) const {
    for (Index j = 0; j < view.columns; ++j) {
      for (const Index i : chosen) *packed++ = view(i - first, j);
    }
    return packed;
  }

  /// The reverse.
  void scatter(std::span<const Index> chosen, const Scalar* packed) const {
    for (Index j = 0; j < view.columns; ++j) {
      for (const Index i : chosen) view(i - first, j) = *packed++;
    }
  }

  View view;
  Index first;
};

}  // namespace

/// The factorization of one front.
class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const LocalFront& front, Scalar* scratch)
      : pipeline_(pipeline),
        front_(front),
        share_(front.share),
        layout_(front.layout),
        scratch_(scratch) {}

  Index factor() {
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
      if (k + 1 < steps && step(k + 1).owns_panel()) {
        update_looking_ahead(now, step(k + 1));
      } else {
        const Tile rest = beyond(now);
        update(now, rest, tiles_of(rest));
      }
    }
    for (Slot& slot : pipeline_.slots_) slot.sends.wait();
    return failed_;
  }

 private:
  /// A block of pivots, with its slot's memory.
  struct Step : LocalFront::Block {
    Slot& slot;
    View diagonal;
    Operand for_rows;
    Scalar* leaving = nullptr;
    Scalar* arriving = nullptr;
    /// The same memory serves every step.
    Operand for_columns;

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
    const View block = front_.view(step.rows, step.columns);
    const Index failed = pipeline_.dense_.cholesky(block);
    if (failed != none && failed_ == none) failed_ = step.columns.begin + failed;
    copy(block, step.diagonal);
    send_down_column(step, step.diagonal.data, Count{step.width} * step.width, share_.place.column,
                     Tag::diagonal);
  }

  /// Solves the panel's local rows against the diagonal block, and sends them.
  void finish_panel(const Step& step) const {
    step.slot.diagonal.wait();
    const Range below{step.rows.end, layout_.row_count()};
    pipeline_.pool_.for_each_piece(below, rows_per_solve, [&](Range rows) {
      pipeline_.dense_.solve_right(step.diagonal, front_.view(rows, step.columns));
      copy(front_.view(rows, step.columns), step.for_rows.at(rows));
    });

    Scalar* next = step.leaving;
    for (const int column : share_.grid_columns) {
      if (column != share_.place.column) {
        step.slot.sends.send(step.for_rows.view.data, step.for_rows.size(),
                             rank_at(share_.place.row, column), Tag::panel);
      }
      if (share_.grid_rows.size() == 1) continue;
      const Scalar* const packed =
          std::exchange(next, step.for_rows.gather(rows_for(step, column), next));
      send_down_column(step, packed, next - packed, column, Tag::panel);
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
    step.slot.panel.wait();
    Scalar* next = step.arriving;
    for_each_source(step, [&](int row, std::span<const Index> columns) {
      if (row == share_.place.row) step.for_rows.gather(rows_for(step, share_.place.column), next);
      step.for_columns.scatter(columns, next);
      next += std::ssize(columns) * step.width;
    });
  }

  /// What lies under and to the right of the step's block.
  [[nodiscard]] Tile beyond(const Step& step) const {
    return {{step.rows.end, layout_.row_count()}, {step.columns.end, layout_.column_count()}};
  }

  [[nodiscard]] Range tiles_of(Tile region) const {
    if (region.columns.size() == 0) return {};
    return {layout_.first_tile[layout_.strip_of[region.columns.begin]],
            layout_.first_tile[layout_.strip_of[region.columns.end - 1] + 1]};
  }

  void update_looking_ahead(const Step& now, const Step& next) {
    if (next.has_diagonal()) {
      const Tile diagonal{next.rows, next.columns};
      update(now, diagonal, tiles_of(diagonal));
      factor_diagonal(next);
    }
    const Tile rest = beyond(next);
    const Tile panel{rest.rows, next.columns};
    update(now, panel, tiles_of(panel));

    // Until the diagonal block comes there is other work. The tiles are the same either way, and so
    // are the bits.
    Range tiles = tiles_of(rest);
    while (tiles.size() > 0 && !next.slot.diagonal.test()) {
      const Range few = tiles.piece(0, pipeline_.pool_.workers());
      update(now, rest, few);
      tiles.begin = few.end;
    }
    finish_panel(next);
    update(now, rest, tiles);
  }

  /// Subtracts the product of the step's panel from the part of these tiles within the region.
  void update(const Step& step, Tile region, Range tiles) const {
    pipeline_.pool_.for_each(tiles.size(), [&](Index number, int worker) {
      const Tile& tile = layout_.tiles[tiles.begin + number];
      const Range columns = overlap(tile.columns, region.columns);
      if (columns.size() == 0) return;
      const Range rows =
          overlap(overlap(tile.rows, region.rows), {layout_.top[columns.begin], tile.rows.end});
      if (rows.size() == 0) return;
      pipeline_.dense_.subtract_outer(step.for_rows.at(rows), step.for_columns.at(columns),
                                      front_.view(rows, columns));
      if (worker == 0) keep_messages_moving();
    });
  }

  /// MPI moves long messages only during its calls.
  void keep_messages_moving() const {
    for (Slot& slot : pipeline_.slots_) {
      if (!slot.sends.test() || !slot.panel.test()) return;
    }
  }

  Pipeline& pipeline_;
  const LocalFront& front_;
  const Share& share_;
  const ShareLayout& layout_;
  Scalar* scratch_;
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

Pipeline::Pipeline(const Communicator& communicator, Traffic most, const Accelerator& dense,
                   ThreadPool& pool)
    : slots_{Slot(communicator, most), Slot(communicator, most), Slot(communicator, most)},
      dense_(dense),
      pool_(pool) {}

Index Pipeline::factor(const LocalFront& front, Scalar* scratch) {
  return front.share.rows.empty() ? none : Run(*this, front, scratch).factor();
}

Count Pipeline::take_bytes_sent() {
  Count bytes = 0;
  for (Slot& slot : slots_) bytes += slot.sends.take_bytes_sent();
  return bytes;
}

}  // namespace cholfact::mpi
