// The solves of a resident tree: whole ones, and the two halves that a tree with a boundary needs.

#include <algorithm>

#include "resident.hpp"

namespace accel {

template <class Pass>
void Resident::for_each_pass(Offset columns, Offset stride, bool has_vectors, const Pass& pass) {
  if (transient_) throw Failure(ACCEL_DECLINED, "a transient plan does not solve");
  require(has_factor_, "the plan has no factor");
  require(columns >= 0 && stride >= tree_.n + tree_.boundary, "columns or stride is out of range");
  if (columns == 0 || tree_.n == 0) return;
  require(has_vectors, "a vector is null");
  const ProfilerRange range("solve");
  const auto clear = [&](int* counters, Offset count) {
    check(cudaMemsetAsync(counters, 0, bytes_of<int>(count), lanes_.main()), "clear memory");
  };
  for (Offset first = 0; first < columns; first += solve_columns) {
    vectors_.columns = static_cast<int>(std::min<Offset>(solve_columns, columns - first));
    clear(vectors_.progress, Offset{tree_.front_count} * 2 * vectors_.columns);
    clear(vectors_.counters, schedule_.sweep_counters);
    pass(first);
  }
  wait();
}

void Resident::solve(Offset columns, Offset stride, const Scalar* b, Scalar* x) {
  require(tree_.boundary == 0, "a tree with a boundary is solved in two sweeps");
  for_each_pass(columns, stride, b != nullptr && x != nullptr, [&](Offset first) {
    upload_columns(vectors_.outer, b + first * stride, stride, tree_.n);
    run_solve_steps(schedule_.solve_steps);
    download_columns(x + first * stride, stride, vectors_.outer, tree_.n);
  });
}

void Resident::sweep(Direction direction, Offset columns, Offset stride, Scalar* y) {
  const std::span<const Step> steps = schedule_.solve_steps;
  const Offset inner_rows = tree_.n + tree_.boundary;
  for_each_pass(columns, stride, y != nullptr, [&](Offset first) {
    Scalar* const pass = y + first * stride;
    if (direction == Direction::forward) {
      upload_columns(vectors_.outer, pass, stride, tree_.n);
      run_solve_steps(steps.first(schedule_.forward_steps));
      download_columns(pass, stride, vectors_.inner, inner_rows);
      add_root_updates(pass, stride);
    } else {
      upload_columns(vectors_.inner, pass, stride, inner_rows);
      run_solve_steps(steps.subspan(schedule_.forward_steps));
      download_columns(pass, stride, vectors_.outer, tree_.n);
    }
  });
}

void Resident::run_solve_steps(std::span<const Step> steps) {
  const std::tuple key(steps.data(), steps.size(), vectors_.columns);
  Replay& replay = solve_replays_.try_emplace(key, steps, context_.graph_batch()).first->second;
  context_.tally().graph_launches += replay.run(lanes_, [this](const Step& step) { launch(step); });
}

void Resident::upload_columns(Scalar* to, const Scalar* from, Offset stride, Offset rows) {
  for (Offset j = 0; j < vectors_.columns; ++j) {
    context_.upload(to + j * rows, from + j * stride, bytes_of<Scalar>(rows), lanes_.main());
  }
}

void Resident::download_columns(Scalar* to, Offset to_stride, const Scalar* from,
                                Offset from_stride) {
  for (Offset j = 0; j < vectors_.columns; ++j) {
    context_.download(to + j * to_stride, from + j * from_stride, bytes_of<Scalar>(tree_.n),
                      lanes_.main());
  }
}

/// Roots may share rows, so the host adds their update vectors one after another.
void Resident::add_root_updates(Scalar* y, Offset stride) {
  for (Offset j = 0; j < vectors_.columns; ++j) {
    Scalar* next = root_updates_.data();
    for (const int f : open_roots_) {
      context_.download(next, vectors_.updates + j * tree_.row_count + fronts_[f].rows,
                        bytes_of<Scalar>(fronts_[f].below), lanes_.main());
      next += fronts_[f].below;
    }
    wait();
    for (std::size_t i = 0; i < root_rows_.size(); ++i) {
      y[j * stride + root_rows_[i]] += root_updates_[i];
    }
  }
}

}  // namespace accel
