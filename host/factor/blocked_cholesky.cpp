#include "factor/blocked_cholesky.hpp"

namespace cholfact {
namespace {

/// A triangular solve is shared among threads in pieces of this many rows.
constexpr Index rows_per_solve = 256;

}  // namespace

using dense::Output;

void BlockedCholesky::factor() {
  bool has_looked_ahead = false;
  for (Index k = 0; k < share_.step_count(); ++k) {
    if (!has_looked_ahead) {
      factor_diagonal(k);
      if (fuse(k, Output::keep)) continue;
      solve_panel(k);
    }
    begin_update(k, Output::keep);
    has_looked_ahead = exchange_ != nullptr && k + 1 < share_.step_count() && owns_panel(k + 1);
    has_looked_ahead ? update_looking_ahead(k + 1) : update(trailing(k));
    if (exchange_ != nullptr) exchange_->end_step(k);
  }
}

void BlockedCholesky::eliminate(Index k, Output output) {
  if (fuse(k, output)) return;
  solve_panel(k);
  begin_update(k, output);
  update(trailing(k));
}

Tile BlockedCholesky::trailing(Index k) const {
  const Tile pivots = share_.pivots_of(k);
  const Tile all = share_.extent();
  return {{pivots.rows.end, all.rows.end}, {pivots.columns.end, all.columns.end}};
}

bool BlockedCholesky::owns_panel(Index k) const {
  return share_.pivots_of(k).columns.size() > 0;
}

void BlockedCholesky::factor_diagonal(Index k) {
  const Tile pivots = share_.pivots_of(k);
  if (pivots.rows.size() == 0 || pivots.columns.size() == 0) return;
  const View diagonal = share_.view(pivots);
  if (device_ == nullptr || !device_->cholesky(diagonal)) {
    dense::cholesky(diagonal);
  } else if (exchange_ != nullptr) {
    device_->flush(diagonal, DenseDevice::Part::lower);
  }
  if (exchange_ != nullptr) exchange_->send_diagonal(k);
}

bool BlockedCholesky::fuse(Index k, Output output) {
  const Tile pivots = share_.pivots_of(k);
  const Tile rest = trailing(k);
  return device_ != nullptr && exchange_ == nullptr && rest.rows.size() > 0 &&
         device_->solve_and_update(share_.view(pivots), share_.view({rest.rows, pivots.columns}),
                                   share_.view(rest), output);
}

void BlockedCholesky::solve_panel(Index k) {
  if (!owns_panel(k)) return;
  const Tile pivots = share_.pivots_of(k);
  const ConstView diagonal =
      exchange_ != nullptr ? exchange_->await_diagonal(k) : share_.view(pivots);
  const View panel = share_.view({trailing(k).rows, pivots.columns});
  DenseDevice* const device = unfused_device();
  if (device != nullptr && panel.rows > 0 && device->solve_right(diagonal, panel)) {
    device->flush(panel, DenseDevice::Part::whole);
  } else {
    team_.for_each_piece({0, panel.rows}, rows_per_solve,
                         [&](Range rows) { dense::solve_right(diagonal, panel.row_block(rows)); });
  }
  if (exchange_ != nullptr) exchange_->send_panel(k);
}

void BlockedCholesky::begin_update(Index k, Output output) {
  output_ = output;
  if (exchange_ != nullptr) {
    operands_ = exchange_->await_panel(k);
  } else {
    const Range rows = trailing(k).rows;
    const PanelOperand own{share_.view({rows, share_.pivots_of(k).columns}), rows.begin};
    operands_ = {own, own};
  }
}

void BlockedCholesky::update_looking_ahead(Index next) {
  const Tile pivots = share_.pivots_of(next);
  const Tile rest = trailing(next);
  if (pivots.rows.size() > 0) update(pivots);
  factor_diagonal(next);
  update({rest.rows, pivots.columns});
  if (device_ != nullptr) {
    // A GPU takes its work in order, so any more now would hold up the panel.
    solve_panel(next);
    return update(rest);
  }

  // Until the diagonal block comes there is other work. The tiles are the same either way, and so
  // are the bits.
  Range tiles = share_.tiles_of(rest);
  while (tiles.size() > 0 && !exchange_->has_diagonal(next)) {
    const Range few = tiles.piece(0, team_.size());
    update_on_threads(rest, few);
    tiles.begin = few.end;
  }
  solve_panel(next);
  update_on_threads(rest, tiles);
}

void BlockedCholesky::update(Tile region) {
  DenseDevice* const device = unfused_device();
  if (device == nullptr || exchange_->is_cancelled()) {
    return update_on_threads(region, share_.tiles_of(region));
  }
  while (region.columns.size() > 0) {
    const Tile part = exchange_->first_strip(region);
    region.columns.begin = part.columns.end;
    if (part.rows.size() == 0) continue;
    if (!device->subtract_outer(operands_.for_rows.at(part.rows),
                                operands_.for_columns.at(part.columns), share_.view(part))) {
      update_on_threads(part, share_.tiles_of(part));
    }
    exchange_->poll();
  }
}

void BlockedCholesky::update_on_threads(Tile region, Range tiles) {
  if (exchange_ != nullptr && exchange_->is_cancelled()) return;
  team_.for_each(tiles.size(), [&](Index number, int worker) {
    const Tile tile = share_.tile(tiles.begin + number, region);
    if (tile.rows.size() == 0) return;
    const ConstView left = operands_.for_rows.at(tile.rows);
    const ConstView right = operands_.for_columns.at(tile.columns);
    if (left.data == right.data) {
      dense::subtract_outer_lower(left, share_.view(tile), output_);
    } else {
      dense::subtract_outer(left, right, share_.view(tile), output_);
    }
    if (worker == 0 && exchange_ != nullptr) exchange_->poll();
  });
}

}  // namespace cholfact
