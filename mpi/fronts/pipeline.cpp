#include "fronts/pipeline.hpp"

#include <algorithm>

#include "fronts/flagged_share.hpp"
#include "fronts/panel_rows.hpp"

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

/// The messages of one front.
class Pipeline::Exchange final : public PanelExchange {
 public:
  Exchange(Pipeline& pipeline, const LocalFront& front, Scalar* scratch, DenseDevice* device,
           Meter& meter)
      : pipeline_(pipeline),
        team_(pipeline.team_),
        front_(front),
        share_(front.share),
        layout_(front.layout),
        scratch_(scratch),
        meter_(meter),
        flagged_(front, device, pipeline.flags_) {
    for (Index k = 0; k < std::min(front.step_count(), slot_count - 1); ++k) post_receives(step(k));
  }

  void send_diagonal(Index k) override {
    const Step now = step(k);
    copy(front_.view({now.rows, now.columns}), now.diagonal);
    send_down_column(now, now.diagonal.data, Count{now.width} * now.width, share_.place.column,
                     Tag::diagonal);
  }

  bool has_diagonal(Index k) override { return slot_of(k).diagonal.test(); }

  ConstView await_diagonal(Index k) override {
    slot_of(k).diagonal.wait();
    return step(k).diagonal;
  }

  void send_panel(Index k) override {
    const Step now = step(k);
    now.for_rows.take(front_.view({now.for_rows.indices(), now.columns}), team_);
    Scalar* next = now.leaving;
    for (const int column : share_.grid_columns) {
      if (column != share_.place.column) {
        now.slot.sends.send(now.for_rows.view.data, now.for_rows.size(),
                            rank_at(share_.place.row, column), Tag::panel);
      }
      if (share_.grid_rows.size() == 1) continue;
      const std::span<const Index> rows = rows_for(now, column);
      const Scalar* packed = now.for_rows.view.data;
      if (std::ssize(rows) < now.for_rows.view.rows) {
        packed = std::exchange(next, now.for_rows.gather(rows, next, team_));
      }
      send_down_column(now, packed, std::ssize(rows) * now.width, column, Tag::panel);
    }
  }

  Operands await_panel(Index k) override {
    if (k + slot_count - 1 < front_.step_count()) post_receives(step(k + slot_count - 1));
    const Step now = step(k);
    collect(now);
    return flagged_.begin_step(now.columns, {{now.for_rows.view, now.for_rows.first},
                                             {now.for_columns.view, now.for_columns.first}});
  }

  void end_step(Index k) override {
    const Step now = step(k);
    flagged_.end_step(now.columns);
    if (meter_.is_heard()) meter_.add(flops_of(now));
  }

  [[nodiscard]] Tile first_strip(Tile region) const override {
    return front_.clip(front_.strip(layout_.strip_of[region.columns.begin]), region);
  }

  void poll() override {
    for (Slot& slot : pipeline_.slots_) {
      if (!slot.sends.test() || !slot.panel.test()) return;
    }
  }

  [[nodiscard]] bool is_cancelled() const override { return meter_.has_stopped(); }

  void finish() {
    for (Slot& slot : pipeline_.slots_) slot.sends.wait();
    flagged_.finish();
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

  [[nodiscard]] Slot& slot_of(Index k) const { return pipeline_.slots_[k % slot_count]; }

  [[nodiscard]] Step step(Index k) const {
    const LocalFront::Block block = front_.block(k);
    const Count width = panel_width(share_);
    Scalar* const diagonal =
        scratch_ + width * layout_.column_count() + k % slot_count * slot_size(share_);
    Scalar* const for_rows = diagonal + width * width;
    const Count panel = width * layout_.row_count();
    return {block,
            slot_of(k),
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
                          step.for_rows, rows_for(step, share_.place.column), team_,
                          [&] { step.slot.panel.test(); });
    step.slot.panel.wait();
    Scalar* next = step.arriving;
    for_each_source(step, [&](int row, std::span<const Index> columns) {
      if (row != share_.place.row) step.for_columns.scatter(columns, next, team_);
      next += std::ssize(columns) * step.width;
    });
  }

  Pipeline& pipeline_;
  const ThreadTeam& team_;
  const LocalFront& front_;
  const Share& share_;
  const ShareLayout& layout_;
  Scalar* scratch_;
  Meter& meter_;
  FlaggedShare flagged_;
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
                   ThreadTeam team, const NodeMemory& memory)
    : slots_{Slot(communicator, most, {&memory, team}), Slot(communicator, most, {&memory, team}),
             Slot(communicator, most, {&memory, team})},
      team_(team) {
  flags_.reserve(most_strips);
}

void Pipeline::factor(const LocalFront& front, Scalar* scratch, DenseDevice* device, Meter& meter) {
  if (front.share.rows.empty()) return;
  Exchange exchange(*this, front, scratch, device, meter);
  BlockedCholesky(front, team_, device, &exchange).factor();
  exchange.finish();
}

Count Pipeline::take_bytes_sent() {
  Count bytes = 0;
  for (Slot& slot : slots_) bytes += slot.sends.take_bytes_sent();
  return bytes;
}

}  // namespace cholfact::mpi
