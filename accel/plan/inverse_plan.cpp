#include "plan/inverse_plan.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "failure.hpp"

namespace accel {
namespace {

/// The tasks of one wave.
class WaveTasks {
 public:
  WaveTasks(std::span<const FrontOutline> outlines, std::span<const int> fronts,
            std::vector<Task>& tasks)
      : outlines_(outlines), fronts_(fronts), tasks_(tasks) {}

  Run gathers() {
    constexpr int entries_per_task = 1 << 13;
    for (const int f : fronts_) {
      const int below = outlines_[f].below;
      const int columns = std::max(entries_per_task / (below + 1) / 4, 1) * 4;
      for (int j = 0; j < below; j += columns)
        tasks_.push_back({f, 0, j, std::min(columns, below - j)});
    }
    return finish();
  }

  Run strips() {
    constexpr int tiles_per_task = 4;
    for (const int f : fronts_) {
      for (int j = 0; j < pivot_tiles(f); ++j) {
        for (int i = j; i < tiles(f); i += tiles_per_task)
          tasks_.push_back({f, i, j, std::min(tiles_per_task, tiles(f) - i)});
      }
    }
    return finish();
  }

  /// Pairs are faster, if there are still enough of them for every multiprocessor.
  [[nodiscard]] bool is_paired() const {
    constexpr int least_height = 8;
    constexpr Offset least_tiles = 2000;
    Offset count = 0;
    for (const int f : fronts_) {
      if (tiles(f) >= least_height)
        count += Offset{pivot_tiles(f)} * (tiles(f) - pivot_tiles(f) / 2);
    }
    return count >= least_tiles;
  }

  /// The fronts take turns with their strips, from the last on.
  Run products(int most_tiles) {
    std::vector<int> active(fronts_.begin(), fronts_.end());
    for (int step = 1; !active.empty(); ++step) {
      for (const int f : active) {
        const int j = pivot_tiles(f) - step;
        for (int end = tiles(f); end > j + 1; end -= most_tiles) {
          const int i = std::max(end - most_tiles, j + 1);
          tasks_.push_back({f, i, j, end - i});
        }
      }
      for (const int f : active)
        tasks_.push_back({f, pivot_tiles(f) - step, pivot_tiles(f) - step, 1});
      std::erase_if(active, [&](int f) { return pivot_tiles(f) == step; });
    }
    return finish();
  }

 private:
  [[nodiscard]] int pivot_tiles(int f) const { return tiles_in(outlines_[f].width); }
  [[nodiscard]] int tiles(int f) const { return pivot_tiles(f) + tiles_in(outlines_[f].below); }

  Run finish() {
    const Offset first = std::exchange(first_, std::ssize(tasks_));
    return {first, static_cast<int>(first_ - first)};
  }

  std::span<const FrontOutline> outlines_;
  std::span<const int> fronts_;
  std::vector<Task>& tasks_;
  Offset first_ = std::ssize(tasks_);
};

}  // namespace

InversePlan::InversePlan(const std::vector<FrontOutline>& outlines) : fronts(outlines.size()) {
  constexpr Offset line = 16;
  std::vector<std::vector<int>> by_wave;
  for (int f = 0; f < std::ssize(outlines); ++f) {
    const FrontOutline& front = outlines[f];
    if (front.parent != -1 && outlines[front.parent].wave != front.wave + 1)
      throw Failure(ACCEL_DECLINED, "an inversion needs each front's parent in the next wave");
    by_wave.resize(std::max<std::size_t>(by_wave.size(), front.wave + 1));
    by_wave[front.wave].push_back(f);
  }
  Offset size_before = 0;
  std::vector<Offset> sizes;
  for (const std::vector<int>& wave : by_wave) {
    Offset size = 0;
    for (const int f : wave) {
      const FrontOutline& front = outlines[f];
      const Offset pivots = round_up(front.width, 2);
      const Offset side = pivots + round_up(front.below, 2);
      fronts[f] = {size,        size + side * side, static_cast<int>(side),
                   front.width, front.parent,       front.has_one_bucket ? 1 : 0};
      size += round_up(side * (side + pivots), line);
    }
    workspace_size = std::max(workspace_size, size + std::exchange(size_before, size));
    sizes.push_back(size);
  }
  for (auto w = std::ssize(by_wave) - 1; w >= 0; --w) {
    for (const int f : by_wave[w]) {
      fronts[f].square += w % 2 * (workspace_size - sizes[w]);
      fronts[f].strips += w % 2 * (workspace_size - sizes[w]);
    }
    if (by_wave[w].empty()) continue;
    WaveTasks wave(outlines, by_wave[w], tasks);
    const bool is_paired = wave.is_paired();
    waves.push_back({wave.gathers(), wave.strips(), wave.products(is_paired ? 2 : 1), is_paired});
  }
}

}  // namespace accel
