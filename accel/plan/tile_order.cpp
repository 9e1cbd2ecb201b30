// The order decides two things. Blocks that run together should read the same rows of the panel,
// which then come from the cache. And the chain of diagonal tiles should run ahead of the rest, so
// that no block holds its place only to wait.

#include "plan/tile_order.hpp"

#include <algorithm>

namespace accel {
namespace {

/// The columns of tiles that are worked on together.
constexpr int panel_group = 4;
constexpr int update_group = 8;

/// A tile's triangular solve takes as long as the whole device needs to start tasks whose products
/// add up to about this many tiles.
constexpr int products_per_solve = 512;

using TaskList = std::vector<Task>;

/// Appends both lists. The urgent tasks are spread evenly over the first half of the others.
void interleave(const TaskList& urgent, const TaskList& others, TaskList& tasks) {
  auto next = others.begin();
  for (std::size_t i = 0; i < urgent.size(); ++i) {
    const auto due = others.begin() + static_cast<Offset>(i * others.size() / (2 * urgent.size()));
    tasks.insert(tasks.end(), next, due);
    tasks.push_back(urgent[i]);
    next = due;
  }
  tasks.insert(tasks.end(), next, others.end());
}

class Order {
 public:
  Order(std::span<const Front> fronts, std::span<const int> widest_first, bool paired)
      : fronts_(fronts), widest_first_(widest_first), height_(paired ? 2 : 1) {}

  /// The rows that hold the next group's pivots, and that group's diagonal block, are the
  /// look-ahead.
  void add_panels(TaskList& tasks) const {
    add_diagonal_blocks(0, tasks);
    for (int first = 0; !active(first).empty(); first += panel_group) {
      const int next = first + panel_group;
      TaskList near_rows;
      TaskList far_rows;
      for (const int f : active(first)) {
        const Front& front = fronts_[f];
        const int far = std::min(next + panel_group, front.pivot_tiles());
        for (int row = next; row < far; ++row) near_rows.push_back({f, row, 0, 1});
        for (int row = far; row < front.tiles(); row += height_) {
          far_rows.push_back(task(f, row, 0));
        }
      }
      TaskList ahead;
      add_rows(near_rows, first, ahead);
      add_diagonal_blocks(next, ahead);
      TaskList rest;
      add_rows(far_rows, first, rest);
      interleave(ahead, rest, tasks);
    }
  }

  void add_update(int f, TaskList& tasks) const {
    const int tiles = fronts_[f].tiles();
    for (int first = fronts_[f].pivot_tiles(); first < tiles; first += update_group) {
      for (int row = first; row < tiles; row += height_) {
        const int end = std::min({first + update_group, row + height_, tiles});
        for (int column = first; column < end; ++column) {
          tasks.push_back(column <= row ? task(f, row, column) : Task{f, column, column, 1});
        }
      }
    }
  }

 private:
  [[nodiscard]] std::span<const int> active(int column) const {
    return wider_than(fronts_, widest_first_, column);
  }

  [[nodiscard]] Task task(int f, int row, int column) const {
    return {f, row, column, std::min(height_, fronts_[f].tiles() - row)};
  }

  void add_diagonal_blocks(int first, TaskList& tasks) const {
    for (int column = first; column < first + panel_group; ++column) {
      for (const int f : active(column)) tasks.push_back({f, column, column, 1});
      for (const int f : active(column + 1)) {
        const int end = std::min(first + panel_group, fronts_[f].pivot_tiles());
        for (int row = column + 1; row < end; ++row) tasks.push_back({f, row, column, 1});
      }
    }
  }

  /// Adds each row's tiles in a group. They are as close together as they can be without one having
  /// to wait for the solve of the one before.
  void add_rows(const TaskList& rows, int first, TaskList& tasks) const {
    const std::size_t batch = std::max(4, products_per_solve / (first + 1));
    for (std::size_t begin = 0; begin < rows.size(); begin += batch) {
      for (int column = first; column < first + panel_group; ++column) {
        for (Task row : std::span(rows).subspan(begin, std::min(batch, rows.size() - begin))) {
          row.column_tile = column;
          if (column < fronts_[row.front].pivot_tiles()) tasks.push_back(row);
        }
      }
    }
  }

  std::span<const Front> fronts_;
  std::span<const int> widest_first_;
  /// The most tiles in a task.
  int height_;
};

}  // namespace

void order_tiles(std::span<const Front> fronts, std::span<const int> widest_first, bool paired,
                 std::vector<Task>& tasks) {
  const Order order(fronts, widest_first, paired);
  order.add_panels(tasks);
  for (const int f : widest_first) order.add_update(f, tasks);
}

std::span<const int> wider_than(std::span<const Front> fronts, std::span<const int> widest_first,
                                int tile) {
  return {widest_first.begin(),
          std::partition_point(widest_first.begin(), widest_first.end(),
                               [&](int f) { return fronts[f].pivot_tiles() > tile; })};
}

}  // namespace accel
