#pragma once

#include "dense/job.hpp"

// The jobs of a factorization and of a triangular solve whose operands lie on the device.
namespace accel {

inline Job product_job(Block a, Block b, Block c, Shape shape, bool overwrite = false) {
  return {a, b, c, Job::Kind::product, shape, overwrite};
}

/// Halves the columns again and again, without recursion, which leaves most of the work in wide
/// products. It calls finish(columns) for each tile of them. After tile s, counted from 1, it calls
/// update(done, next) to take the last s & -s tiles out of as many that follow.
template <class Finish, class Update>
void eliminate(int columns, const Finish& finish, const Update& update) {
  for (int s = 1; s <= tiles_in(columns); ++s) {
    const Span tile = head({(s - 1) * tile_size, columns}, tile_size);
    const int reach = (s & -s) * tile_size;
    finish(tile);
    if (tile.end < columns) update({tile.end - reach, tile.end}, head({tile.end, columns}, reach));
  }
}

/// Calls run(job) for the jobs of t = t l^-T, in order.
template <class Run>
void solve_by_jobs(Block l, Block t, const Run& run) {
  const auto columns = [&](Span which) { return t.part(t.all_rows(), which); };
  const auto finish = [&](Span tile) {
    run(Job{l.part(tile, tile), {}, columns(tile), Job::Kind::solve, Shape::full});
  };
  const auto update = [&](Span done, Span next) {
    run(product_job(columns(done), l.part(next, done), columns(next), Shape::full));
  };
  eliminate(t.columns, finish, update);
}

/// The same for the Cholesky factor of a lower triangle.
template <class Run>
void factor_by_jobs(Block a, const Run& run) {
  const auto finish = [&](Span tile) {
    run(Job{{}, {}, a.part(tile, tile), Job::Kind::factor, Shape::lower});
    if (tile.end < a.rows) solve_by_jobs(a.part(tile, tile), a.part({tile.end, a.rows}, tile), run);
  };
  const auto update = [&](Span done, Span next) {
    const Span rows{next.begin, a.rows};
    run(product_job(a.part(rows, done), a.part(next, done), a.part(rows, next), Shape::lower));
  };
  eliminate(a.columns, finish, update);
}

}  // namespace accel
