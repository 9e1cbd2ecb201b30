#include "schedule/sweeps.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

class Sweeps {
 public:
  Sweeps(ScheduleBuilder& builder, const Share& share, const ShareLayout& layout,
         const Matrix& vectors)
      : builder_(builder), share_(share), layout_(layout), vectors_(vectors) {}

  /// Partial sums go along the grid's rows, and solutions down its columns.
  void forward() {
    const int period = share_.grid.columns();
    const Tasks start = builder_.latest(Lane::urgent);
    Tasks far_done;
    for (Index k = 0; k < share_.step_count(); ++k) {
      const Share::Step step = share_.step(k);
      // Only the grid columns that have had a step hold any sum.
      std::vector<int> holders;
      for (int back = std::min(k, period - 1); back > 0; --back) {
        holders.push_back(
            share_.grid.rank_at({step.owner.row, (step.owner.column + period - back) % period}));
      }
      if (std::ranges::count(holders, builder_.rank()) > 0) {
        const Matrix sum = take_wire(step);
        send_to_owner(step, sum, builder_.compute(Lane::urgent, {CopyRows{rows(step.rows), sum}}));
      }
      if (!step.is_in_column()) continue;

      const Matrix x = take_wire(step);
      const Tasks solved = step.is_in_row() ? solve(Direction::forward, step, holders, x) : Tasks();
      const Tasks known =
          builder_.broadcast(share_.ranks_down_column(step.owner.row), stretch_of(x), solved);
      const auto product = [&](Range some) {
        return Multiply{Direction::forward, block_of(layout_, some, step.columns), x, rows(some)};
      };
      const auto [near, far] = rows_below(k, period);
      if (near.size() > 0) builder_.compute(Lane::urgent, {product(near)}, known + far_done);
      if (far.size() > 0) far_done = builder_.compute(Lane::bulk, {product(far)}, known + start);
    }
    if (!far_done.empty()) builder_.compute(Lane::urgent, {}, far_done);
  }

  void apply_signs() {
    Operations operations;
    for (Index k = 0; k < share_.step_count(); ++k) {
      const Share::Step step = share_.step(k);
      if (!step.is_in_row() || !step.is_in_column()) continue;
      operations.emplace_back(
          SignRows{rows(step.rows), diagonal_of(block_of(layout_, step.rows, step.columns))});
    }
    if (!operations.empty()) builder_.compute(Lane::urgent, std::move(operations));
  }

  /// Partial sums go down the grid's columns, and solutions along its rows.
  void backward() {
    const int period = share_.grid.rows();
    const Index count = share_.step_count();
    // For each step, the task after which its rows and all later ones are known.
    std::vector<Tasks> known(count + 1, builder_.latest(Lane::urgent));
    for (Index k = count - 1; k >= 0; --k) {
      const Share::Step step = share_.step(k);
      if (step.is_in_column()) {
        const Matrix sum = step.is_in_row() ? rows(step.rows) : take_wire(step);
        const auto product = [&](Range some) {
          return Multiply{Direction::backward, block_of(layout_, some, step.columns), rows(some),
                          sum};
        };
        const auto [near, far] = rows_below(k, period);
        Operations early{product(far)};
        if (!step.is_in_row()) early.insert(early.begin(), Clear{sum});
        const Tasks far_done =
            builder_.compute(Lane::bulk, std::move(early), known[std::min(k + period + 1, count)]);
        const Tasks summed = builder_.compute(Lane::urgent, {product(near)}, far_done);
        if (!step.is_in_row()) send_to_owner(step, sum, summed);
      }
      if (step.is_in_row()) spread_solution(step);
      known[k] = builder_.latest(Lane::urgent);
    }
  }

 private:
  [[nodiscard]] Matrix rows(Range local) const {
    return {vectors_.space, share_.row_slot(local.begin), local.size(), vectors_.columns,
            vectors_.stride};
  }

  Matrix take_wire(const Share::Step& step) {
    const Index width = step.pivots.size();
    return {Space::wire, builder_.take_wire(Count{width} * vectors_.columns), width,
            vectors_.columns, width};
  }

  /// The local rows under step k: those of the next `period` steps, and the rest.
  [[nodiscard]] std::pair<Range, Range> rows_below(Index k, int period) const {
    const Index middle = share_.step(std::min(k + period, share_.step_count() - 1)).rows.end;
    return {{share_.step(k).rows.end, middle}, {middle, layout_.row_count()}};
  }

  void send_to_owner(const Share::Step& step, const Matrix& sum, const Tasks& after) {
    builder_.send(share_.grid.rank_at(step.owner), stretch_of(sum), after);
  }

  /// Adds these ranks' sums in their order, solves with the diagonal block, and copies that to x.
  Tasks solve(Direction direction, const Share::Step& step, const std::vector<int>& holders,
              const Matrix& x) {
    const Matrix own = rows(step.rows);
    Operations operations;
    Tasks arrival;
    for (const int rank : holders) {
      if (!operations.empty()) builder_.compute(Lane::urgent, operations, arrival);
      const Matrix sum = take_wire(step);
      arrival = builder_.receive(rank, stretch_of(sum));
      operations = {CopyRows{.from = sum, .to = own, .arrival = Arrival::adds}};
    }
    operations.emplace_back(Substitute{direction, block_of(layout_, step.rows, step.columns), own});
    operations.emplace_back(CopyRows{own, x});
    return builder_.compute(Lane::urgent, std::move(operations), arrival);
  }

  /// For a rank in the step's grid row, going backward.
  void spread_solution(const Share::Step& step) {
    const Matrix x = take_wire(step);
    const std::vector<int> row = share_.ranks_along_row(step.owner.column);
    if (step.is_in_column()) {
      // The rank that has just solved the step after this one is the last with its sum.
      const std::vector<int> column = share_.ranks_down_column(step.owner.row);
      const std::vector<int> holders(column.rbegin(), column.rend() - 1);
      builder_.broadcast(row, stretch_of(x), solve(Direction::backward, step, holders, x));
    } else {
      builder_.compute(Lane::urgent, {CopyRows{x, rows(step.rows)}},
                       builder_.broadcast(row, stretch_of(x), {}));
    }
  }

  ScheduleBuilder& builder_;
  const Share& share_;
  const ShareLayout& layout_;
  const Matrix& vectors_;
};

}  // namespace

void schedule_forward_sweep(ScheduleBuilder& builder, const Share& share, const ShareLayout& layout,
                            const Matrix& vectors) {
  Sweeps(builder, share, layout, vectors).forward();
}

void schedule_signs(ScheduleBuilder& builder, const Share& share, const ShareLayout& layout,
                    const Matrix& vectors) {
  Sweeps(builder, share, layout, vectors).apply_signs();
}

void schedule_backward_sweep(ScheduleBuilder& builder, const Share& share,
                             const ShareLayout& layout, const Matrix& vectors) {
  Sweeps(builder, share, layout, vectors).backward();
}

}  // namespace cholfact::mpi
