#include "fronts/sweep.hpp"

#include <algorithm>

#include "factor/dense.hpp"

namespace cholfact::mpi {
namespace {

using dense::Transpose;

Count longer_side(const Share& share) {
  return std::max(std::ssize(share.rows), std::ssize(share.columns));
}

}  // namespace

/// One sweep through one front. The *sums* are the share's rows going forward and its pivot columns
/// going backward, and the *known* values are the other of the two.
class Sweeper::Run {
 public:
  Run(Sweeper& sweeper, const LocalFront& front, Direction direction, View vector)
      : sweeper_(sweeper),
        front_(front),
        share_(front.share),
        forward_(direction == Direction::forward),
        unused_scratch_(sweeper.scratch_.data() + longer_side(share_) * vector.columns) {
    const auto first = static_cast<Index>(share_.vector_offset);
    const Index middle = first + front.layout.row_count();
    sums_ = vector.row_block({first, middle});
    known_ = vector.row_block({middle, middle + share_.pivot_columns()});
    if (!forward_) std::swap(sums_, known_);
  }

  void sweep() {
    const Index steps = front_.step_count();
    for (Index k = 0; k < steps; ++k) {
      const Step now = step(k);
      if (now.sums.size() == 0) continue;
      // The right-hand side must count once, and the owner of the diagonal has it among its rows.
      if (!forward_) {
        const View start = sums_.row_block(now.sums);
        now.has_diagonal() ? copy(known_.row_block(now.known), start) : clear(start);
      }
      const Range early = known_before(learned_);
      subtract(now.sums, early);
      learn_until(k);
      const Range all = known_before(k);
      subtract(now.sums, forward_ ? Range{early.end, all.end} : Range{all.begin, early.begin});
      if (now.has_diagonal()) {
        solve(now);
      } else {
        sweeper_.sends_.send(pack(now), size_of(now), share_.grid.rank_at(now.owner),
                             Tag::partial_sum);
      }
    }
    learn_until(steps);
    if (forward_) subtract({step(steps - 1).rows.end, sums_.rows}, {0, known_.rows});
    sweeper_.sends_.wait();
  }

 private:
  struct Step : LocalFront::Block {
    Range sums;
    Range known;
  };

  /// Steps count in the order of the sweep.
  [[nodiscard]] Step step(Index k) const {
    const LocalFront::Block block = front_.block(forward_ ? k : front_.step_count() - 1 - k);
    return forward_ ? Step{block, block.rows, block.columns}
                    : Step{block, block.columns, block.rows};
  }

  /// The known values that do not depend on step k or a later one.
  [[nodiscard]] Range known_before(Index k) const {
    const Range own = step(k).known;
    return forward_ ? Range{0, own.begin} : Range{own.end, known_.rows};
  }

  /// Receives what other ranks solved in the steps before k.
  void learn_until(Index k) {
    for (; learned_ < k; ++learned_) {
      const Step earlier = step(learned_);
      if (earlier.known.size() == 0 || earlier.has_diagonal()) continue;
      copy(receive(earlier, share_.grid.rank_at(earlier.owner), Tag::solution),
           known_.row_block(earlier.known));
    }
  }

  void subtract(Range sums, Range known) const {
    const Range rows = forward_ ? sums : known;
    Range left = forward_ ? known : sums;
    while (rows.size() > 0 && left.size() > 0) {
      const ShareLayout& layout = front_.layout;
      const Range columns = overlap(left, layout.strips[layout.strip_of[left.begin]].columns);
      dense::subtract_product(front_.view({rows, columns}), transpose(),
                              known_.row_block(forward_ ? columns : rows),
                              sums_.row_block(forward_ ? rows : columns));
      left.begin = columns.end;
    }
  }

  void solve(const Step& now) {
    const View x = sums_.row_block(now.sums);
    for_each_other(forward_, [&](int rank) {
      const ConstView partial = receive(now, rank, Tag::partial_sum);
      for (Index j = 0; j < x.columns; ++j) {
        for (Index i = 0; i < x.rows; ++i) x(i, j) += partial(i, j);
      }
    });
    dense::solve_left(front_.view({now.rows, now.columns}), transpose(), x);
    copy(x, known_.row_block(now.known));
    const Scalar* const packed = pack(now);
    for_each_other(!forward_, [&](int rank) {
      sweeper_.sends_.send(packed, size_of(now), rank, Tag::solution);
    });
  }

  /// Visits the other ranks of this one's grid row, or of its grid column.
  template <class Visit>
  void for_each_other(bool in_row, const Visit& visit) const {
    const Place own = share_.place;
    for (const int line : in_row ? share_.grid_columns : share_.grid_rows) {
      if (line == (in_row ? own.column : own.row)) continue;
      visit(share_.grid.rank_at(in_row ? Place{own.row, line} : Place{line, own.column}));
    }
  }

  /// Copies the step's sums to memory that stays until the sweep ends.
  const Scalar* pack(const Step& now) {
    copy(sums_.row_block(now.sums), {unused_scratch_, now.width, sums_.columns, now.width});
    return std::exchange(unused_scratch_, unused_scratch_ + size_of(now));
  }

  /// The result is valid until the next call.
  [[nodiscard]] ConstView receive(const Step& of, int rank, Tag tag) const {
    sweeper_.receives_.receive(sweeper_.scratch_.data(), size_of(of), rank, tag);
    sweeper_.receives_.wait();
    return {sweeper_.scratch_.data(), of.width, sums_.columns, of.width};
  }

  [[nodiscard]] Count size_of(const Step& of) const { return Count{of.width} * sums_.columns; }
  [[nodiscard]] Transpose transpose() const { return forward_ ? Transpose::no : Transpose::yes; }

  Sweeper& sweeper_;
  const LocalFront& front_;
  const Share& share_;
  bool forward_;
  Scalar* unused_scratch_;
  View sums_;
  View known_;
  /// The steps whose results have arrived.
  Index learned_ = 0;
};

Traffic Sweeper::traffic(const Share& share) {
  if (share.rows.empty()) return {};
  const Count peers = std::max(std::ssize(share.grid_rows), std::ssize(share.grid_columns));
  return {peers * share.grid.block_count(share.pivots), peers * longer_side(share) * scalar_bytes};
}

Count Sweeper::scratch_size(const Share& share) {
  return 2 * longer_side(share);
}

Sweeper::Sweeper(const Communicator& communicator, Traffic most, Count scratch_size, Index columns)
    : scratch_(scratch_size * columns, "the messages of a solve"),
      sends_(communicator, {most.messages, most.bytes * columns}),
      receives_(communicator, {1, most.bytes * columns}) {}

void Sweeper::sweep(const LocalFront& front, Direction direction, View vector) {
  if (!front.share.rows.empty()) Run(*this, front, direction, vector).sweep();
}

}  // namespace cholfact::mpi
