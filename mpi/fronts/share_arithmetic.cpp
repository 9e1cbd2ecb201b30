#include "fronts/share_arithmetic.hpp"

namespace cholfact::mpi {
namespace {

/// A triangular solve is shared among threads in pieces of this many rows.
constexpr Index rows_per_solve = 256;

using Part = Accelerator::Part;

}  // namespace

ShareArithmetic::ShareArithmetic(const LocalFront& front, Accelerator* gpu, ThreadPool& pool,
                                 std::vector<Accelerator::Flag>& flags, std::function<void()> poll)
    : front_(front),
      layout_(front.layout),
      gpu_(gpu),
      pool_(pool),
      strip_flags_(flags),
      poll_(std::move(poll)) {
  for (Index s = 0; offloads() && s < std::ssize(layout_.strips); ++s) {
    strip_flags_.push_back(gpu_->flag_output(strip(s), Part::whole));
  }
}

View ShareArithmetic::strip(Index s) const {
  const Range columns = layout_.strips[s].columns;
  return front_.view({layout_.strip_top(columns.begin), layout_.row_count()}, columns);
}

Index ShareArithmetic::factor(Tile block, View copy_to) {
  const View diagonal = front_.view(block.rows, block.columns);
  if (offloads() && gpu_->cholesky(diagonal)) {
    gpu_->flush(diagonal, Part::lower);
  } else {
    dense::cholesky(diagonal);
  }
  copy(diagonal, copy_to);
  return dense::first_bad_pivot(diagonal);
}

void ShareArithmetic::solve(ConstView diagonal, Range columns, const PanelRows& copy_to) {
  const View panel = front_.view(copy_to.indices(), columns);
  if (offloads() && panel.rows > 0 && gpu_->solve_right(diagonal, panel)) {
    gpu_->flush(panel);
    copy_to.take(panel, pool_);
  } else {
    pool_.for_each_piece(copy_to.indices(), rows_per_solve, [&](Range rows) {
      dense::solve_right(diagonal, front_.view(rows, columns));
      copy(front_.view(rows, columns), copy_to.at(rows));
    });
  }
}

void ShareArithmetic::begin_step(Range columns, const PanelRows& for_rows,
                                 const PanelRows& for_columns) {
  step_columns_ = columns;
  for_rows_ = for_rows;
  for_columns_ = for_columns;
  if (!offloads()) return;
  if (columns.size() > 0 && strip_flags_[layout_.strip_of[columns.begin]]) {
    // The GPU has these rows, having solved them.
    for_rows_.view = front_.view(for_rows.indices(), columns);
  } else {
    panel_flags_[0] = gpu_->flag_input(for_rows.view);
  }
  panel_flags_[1] = gpu_->flag_input(for_columns.view);
}

void ShareArithmetic::end_step() {
  if (!offloads()) return;
  // The GPU works on while this rank waits for the next panel.
  gpu_->flush();
  panel_flags_ = {};
  // The host has all of a strip whose last panel this was.
  if (step_columns_.size() == 0) return;
  const Index s = layout_.strip_of[step_columns_.begin];
  if (step_columns_.end == layout_.strips[s].columns.end) strip_flags_[s].reset();
}

Range ShareArithmetic::tiles_of(Tile region) const {
  if (region.columns.size() == 0) return {};
  return {layout_.first_tile[layout_.strip_of[region.columns.begin]],
          layout_.first_tile[layout_.strip_of[region.columns.end - 1] + 1]};
}

Tile ShareArithmetic::clip(Tile tile, Tile region) const {
  const Range columns = overlap(tile.columns, region.columns);
  if (columns.size() == 0) return {};
  return {overlap(overlap(tile.rows, region.rows), {layout_.top[columns.begin], tile.rows.end}),
          columns};
}

void ShareArithmetic::update(Tile region) {
  if (!offloads() || skips_updates_) return update(region, tiles_of(region));
  for (Index j = region.columns.begin; j < region.columns.end;) {
    const Range strip = layout_.strips[layout_.strip_of[j]].columns;
    const Tile part = clip({{0, layout_.row_count()}, strip}, region);
    j = strip.end;
    if (part.rows.size() == 0) continue;
    if (!gpu_->subtract_outer(for_rows_.at(part.rows), for_columns_.at(part.columns),
                              front_.view(part.rows, part.columns))) {
      update(part, tiles_of(part));
    }
    poll_();
  }
}

void ShareArithmetic::update(Tile region, Range tiles) {
  if (skips_updates_) return;
  pool_.for_each(tiles.size(), [&](Index number, int worker) {
    const Tile part = clip(layout_.tiles[tiles.begin + number], region);
    if (part.rows.size() == 0) return;
    dense::subtract_outer(for_rows_.at(part.rows), for_columns_.at(part.columns),
                          front_.view(part.rows, part.columns), dense::Output::keep);
    if (worker == 0) poll_();
  });
}

void ShareArithmetic::finish() {
  for (Index s = layout_.panel_strips; s < std::ssize(strip_flags_); ++s) {
    if (strip_flags_[s]) gpu_->flush(strip(s));
  }
  strip_flags_.clear();
}

}  // namespace cholfact::mpi
