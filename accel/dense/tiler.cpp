#include "dense/tiler.hpp"

#include "dense/elimination.hpp"

namespace accel {

void Tiler::factor_on_device(Block a) {
  factor_by_jobs(a, [&](const Job& job) { channel_.run(job); });
}

void Tiler::solve_on_device(Block l, Block t) {
  solve_by_jobs(l, t, [&](const Job& job) { run_whole(job); });
}

void Tiler::run_whole(const Job& job) {
  const bool is_done =
      job.kind == Job::Kind::product && may_use_libraries_ && channel_.offer_to_library(job);
  if (!is_done) channel_.run(job);
}

void Tiler::factor(const Operand& a) {
  if (a.on_device()) {
    const Job whole{{}, {}, a.device, Job::Kind::factor, Shape::lower};
    if (!may_use_libraries_ || !channel_.offer_to_library(whole)) factor_on_device(a.device);
    return;
  }
  for_each_piece(a.host.all_columns(), edge_, [&](Span columns) {
    const Span done{0, columns.begin};
    const Span rows{columns.begin, a.host.rows};
    multiply(a.part(rows, done), a.part(columns, done), a.part(rows, columns), Shape::lower, false);

    const Operand diagonal = a.part(columns, columns);
    channel_.next_turn();
    const Block placed = bring(diagonal, result, Shape::lower);
    factor_on_device(placed);
    send_back(placed, diagonal, Shape::lower);
    channel_.finish_downloads();
    solve(diagonal, a.part({columns.end, a.host.rows}, columns));
  });
}

void Tiler::solve(const Operand& l, const Operand& t) {
  if (t.host.empty()) return;
  if (l.on_device() && t.on_device()) return solve_on_device(l.device, t.device);
  const Span all_rows = t.host.all_rows();
  for_each_piece(t.host.all_columns(), edge_, [&](Span columns) {
    const Span done{0, columns.begin};
    multiply(t.part(all_rows, done), l.part(columns, done), t.part(all_rows, columns), Shape::full,
             false);

    channel_.next_turn();
    const Block triangle = bring(l.part(columns, columns), right, Shape::lower);
    for_each_piece(all_rows, t.on_device() ? all_rows.size() : edge_, [&](Span rows) {
      channel_.next_turn();
      const Block placed = bring(t.part(rows, columns), result, Shape::full);
      solve_on_device(triangle, placed);
      send_back(placed, t.part(rows, columns), Shape::full);
    });
    channel_.finish_downloads();
  });
}

void Tiler::multiply(const Operand& a, const Operand& b, const Operand& c, Shape shape,
                     bool overwrite) {
  const int depth = a.host.columns;
  if (c.host.empty() || (depth == 0 && !overwrite)) return;
  const bool has_inputs = a.on_device() && b.on_device();
  if (has_inputs && c.on_device()) {
    return run_whole(product_job(a.device, b.device, c.device, shape, overwrite));
  }
  const auto update_piece = [&](Span rows, Span columns) {
    const Shape own = rows.begin == columns.begin ? shape : Shape::full;
    const Operand piece = c.part(rows, columns);
    channel_.next_turn();
    const Block placed = overwrite ? place(piece, result) : bring(piece, result, own);
    Span inner{0, 0};
    do {
      if (inner.end > 0) channel_.next_turn();
      inner = head({inner.end, depth}, has_inputs ? depth : edge_);
      const Block from_a = bring(a.part(rows, inner), left, Shape::full);
      const Block from_b = bring(b.part(columns, inner), right, Shape::full);
      channel_.run(product_job(from_a, from_b, placed, own, overwrite && inner.begin == 0));
    } while (inner.end < depth);
    send_back(placed, piece, own);
  };
  for_each_piece(c.host.all_columns(), edge_, [&](Span columns) {
    for_each_piece({shape == Shape::lower ? columns.begin : 0, c.host.rows}, edge_,
                   [&](Span rows) { update_piece(rows, columns); });
  });
  if (!c.on_device()) channel_.finish_downloads();
}

Block Tiler::place(const Operand& piece, Role role) {
  if (piece.on_device()) return piece.device;
  const bool second = uses_second_slot_[role] = !uses_second_slot_[role];
  return piece.host.moved(slots_ + Offset{2 * role + (second ? 1 : 0)} * edge_ * edge_, edge_);
}

Block Tiler::bring(const Operand& piece, Role role, Shape shape) {
  const Block placed = place(piece, role);
  if (!piece.on_device()) channel_.upload(piece.host, placed, shape);
  return placed;
}

void Tiler::send_back(Block placed, const Operand& piece, Shape shape) {
  if (piece.on_device()) return;
  channel_.publish();
  channel_.download(placed, piece.host, shape);
}

}  // namespace accel
