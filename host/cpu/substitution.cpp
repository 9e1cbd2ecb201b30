#include "cpu/substitution.hpp"

#include <algorithm>

#include "support/checks.hpp"

namespace cholfact {
namespace {

/// For plain passes over the vectors.
constexpr Index values_per_task = 1 << 15;

Count tiling_room_for(const HostPanels& factor, const Crowds& crowds) {
  // No leaf is taller than its own pivots and its parent.
  if (factor.is_single())
    return std::max(tiling_size, Count{widest_folded} * (crowds.tallest + 2 * sliver));
  return std::ranges::all_of(factor.layout->places, &PanelPlace::is_tiled) ? 0 : tiling_size;
}

}  // namespace

/// One caller's threads and memory.
class Substitution::Call {
 public:
  Call(Substitution& owner, Index columns)
      : owner_(owner),
        plan_(owner.plan_),
        turn_(owner.mutex_, std::try_to_lock),
        team_(turn_ ? owner.team_ : ThreadTeam()),
        progress_(static_cast<Index>(plan_.tasks.size())) {
    const int workers = team_.size();
    const Count size = plan_.workspace_size(columns, workers);
    y_ = reserve(size + workers * owner.tiling_room_);
    fronts_ = y_ + plan_.y_size(columns);
    tiling_ = y_ + size;
  }

  /// Calls work(pass) for each group of columns.
  template <class Work>
  void for_each_pass(ConstView b, View x, const Work& work) {
    const Range all{0, b.columns};
    for (Index number = 0; number < all.piece_count(columns_per_pass); ++number) {
      const Range columns = all.piece(number, columns_per_pass);
      const Index width = padded_width(columns.size());
      work(Pass{.factor = owner_.factor_,
                .plan = &plan_,
                .crowds = &owner_.crowds_,
                .kernels = &owner_.kernels_,
                .b = b.block({0, b.rows}, columns),
                .x = x.block({0, x.rows}, columns),
                .y = {y_, width},
                .fronts = {fronts_, width},
                .tiling = tiling_,
                .tiling_room = owner_.tiling_room_,
                .progress = &progress_});
    }
  }

  void sweep(const Pass& pass, Direction direction) {
    const bool forward = direction == Direction::forward;
    const auto sweep_bundles = [&] {
      team_.for_each(static_cast<Index>(plan_.bundles.size()), [&](Index bundle, int worker) {
        sweep_bundle(pass, direction, plan_.bundles[bundle], worker);
      });
    };
    const auto sweep_subtrees = [&] {
      team_.for_each(static_cast<Index>(plan_.batches.size()), [&](Index batch, int worker) {
        for (Index s = plan_.batches[batch].begin; s < plan_.batches[batch].end; ++s) {
          sweep_subtree(pass, direction, plan_.subtrees[s], worker);
        }
      });
    };
    const auto nth = [&](Range range, Index n) {
      return forward ? range.begin + n : range.end - 1 - n;
    };
    const Range turns{0, static_cast<Index>(plan_.turns.size())};

    progress_.reset();
    if (forward) {
      sweep_bundles();
      sweep_subtrees();
    } else if (!owner_.signs_.empty()) {
      apply_signs(pass.y);
    }
    team_.for_each(turns.size(), [&](Index turn, int worker) {
      const Range tasks = plan_.turns[nth(turns, turn)];
      for (Index n = 0; n < tasks.size(); ++n) {
        sweep_block(pass, direction, plan_.tasks[nth(tasks, n)], worker);
      }
    });
    if (!forward) {
      sweep_subtrees();
      sweep_bundles();
    }
  }

  /// Calls visit(rows) for pieces that cover the first rows of some vectors.
  template <class Visit>
  void for_each_piece(Index rows, Index columns, const Visit& visit) {
    team_.for_each_piece({0, rows}, std::max(values_per_task / std::max(columns, 1), 512), visit);
  }

  [[nodiscard]] bool is_finite(ConstView vectors) {
    std::atomic<bool> finite = true;
    for_each_piece(vectors.rows, vectors.columns, [&](Range rows) {
      for (Index j = 0; j < vectors.columns; ++j) {
        if (find_non_finite({&vectors(rows.begin, j), vectors.column(j) + rows.end}) >= 0)
          finite = false;
      }
    });
    return finite;
  }

 private:
  void apply_signs(Interleaved y) {
    const std::span<const Scalar> signs = owner_.signs_;
    for_each_piece(static_cast<Index>(signs.size()), y.width, [&](Range rows) {
      for (Index i = rows.begin; i < rows.end; ++i) {
        for (Index j = 0; j < y.width; ++j) y.row(i)[j] *= signs[i];
      }
    });
  }

  Scalar* reserve(Count size) {
    constexpr const char* purpose = "the workspace of a solve";
    if (!turn_) return (own_workspace_ = Buffer(size, purpose)).data();
    if (size > owner_.workspace_size_) {
      owner_.workspace_size_ = 0;
      owner_.workspace_ = {};
      owner_.workspace_ = Buffer(size, purpose);
      owner_.workspace_size_ = size;
    }
    return owner_.workspace_.data();
  }

  Substitution& owner_;
  const SolvePlan& plan_;
  std::unique_lock<Mutex> turn_;
  ThreadTeam team_;
  Progress progress_;
  Buffer own_workspace_;
  Scalar* y_;
  Scalar* fronts_;
  Scalar* tiling_;
};

Substitution::Substitution(const HostPanels& factor, const SolvePlan& plan, const Crowds& crowds,
                           ThreadTeam team, const Kernels& kernels)
    : factor_(factor),
      plan_(plan),
      crowds_(crowds),
      team_(team),
      kernels_(kernels),
      tiling_room_(tiling_room_for(factor, crowds)) {}

void Substitution::solve(ConstView b, View x) {
  Call call(*this, b.columns);
  if (!call.is_finite(b)) check_right_hand_sides(b);
  call.for_each_pass(b, x, [&](const Pass& pass) {
    call.sweep(pass, Direction::forward);
    call.sweep(pass, Direction::backward);
  });
  if (!call.is_finite(x)) check_solutions(x);
}

void Substitution::sweep(Direction direction, View y) {
  const AssemblyTree& tree = *factor_.tree;
  if (tree.n() == 0) return;
  Call call(*this, y.columns);
  call.for_each_pass(y, y, [&](const Pass& pass) {
    const View own = pass.x;
    if (direction == Direction::backward) {
      call.for_each_piece(tree.n() + tree.boundary, own.columns, [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
          for (Index j = 0; j < pass.y.width; ++j)
            pass.y.row(i)[j] = j < own.columns ? own(i, j) : 0;
        }
      });
      return call.sweep(pass, direction);
    }
    call.sweep(pass, direction);
    call.for_each_piece(tree.n(), own.columns, [&](Range rows) {
      for (Index j = 0; j < own.columns; ++j) {
        for (Index i = rows.begin; i < rows.end; ++i) own(i, j) = pass.y.row(i)[j];
      }
    });
    for (const Index root : tree.forest.children(none)) {
      Count from = plan_.first_row(root, 0) + tree.fronts[root].width;
      for (const Index i : tree.rows_of(root)) {
        const Scalar* const update = pass.fronts.row(from++);
        for (Index j = 0; j < own.columns; ++j) own(i, j) += update[j];
      }
    }
  });
}

}  // namespace cholfact
