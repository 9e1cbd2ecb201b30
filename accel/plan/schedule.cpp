#include "plan/schedule.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "plan/tile_order.hpp"

namespace accel {
namespace {

/// A launch of small fronts gives each the shared memory of its tallest, so heights are kept apart.
constexpr std::array<int, 5> height_classes{tallest_small_front, 64, 48, 32, 16};

/// Fewer fronts than this do not fill the device, and take shorter ones along for nothing.
constexpr int fronts_per_full_launch = 256;

using FrontList = std::vector<int>;

/// The fronts of a wave, by the kernels that they meet. Lists for tiles are widest first.
struct Wave {
  FrontList factor_small;
  FrontList factor_tiles;
  FrontList sweep_small;
  FrontList sweep_tiles;
};

std::vector<Wave> sort_into_waves(const accel_tree& tree, const std::vector<Front>& fronts,
                                  const FrontClasses& classes) {
  std::vector<Wave> waves;
  std::vector<bool> has_tiles_below(tree.front_count);
  for (int f = 0; f < tree.front_count; ++f) {
    const accel_front& given = tree.fronts[f];
    if (given.wave >= std::ssize(waves)) waves.resize(given.wave + 1);
    Wave& wave = waves[given.wave];
    const bool small = classes.is_small(fronts[f]);
    const bool all_small = small && !has_tiles_below[f];
    (small ? wave.factor_small : wave.factor_tiles).push_back(f);
    (all_small ? wave.sweep_small : wave.sweep_tiles).push_back(f);
    if (!all_small && given.parent != -1) has_tiles_below[given.parent] = true;
  }
  for (Wave& wave : waves) {
    for (FrontList* list : {&wave.factor_tiles, &wave.sweep_tiles}) {
      std::stable_sort(list->begin(), list->end(),
                       [&](int f, int g) { return fronts[f].width > fronts[g].width; });
    }
  }
  return waves;
}

class Builder {
 public:
  Builder(const std::vector<Front>& fronts, const FrontClasses& classes, Schedule& schedule)
      : fronts_(fronts), classes_(classes), schedule_(schedule) {}

  void add_factor_wave(const Wave& wave, int number) {
    int launches = 0;
    const auto add_step = [&](const Operation& operation) {
      schedule_.factor_steps.push_back({operation, number, launches++ % lane_count});
    };
    if (!wave.factor_tiles.empty()) {
      const bool paired = pairs(wave.factor_tiles);
      order_tiles(fronts_, wave.factor_tiles, paired, schedule_.tasks);
      add_step(FactorTiles{take_tasks(), paired, schedule_.factor_counters++});
    }
    int height = 0;
    for (std::size_t c = 0; c < height_classes.size(); ++c) {
      const int floor = c + 1 < height_classes.size() ? height_classes[c + 1] : 0;
      if (waiting() == 0) height = height_classes[c];
      for (const int f : wave.factor_small) {
        if (fronts_[f].height() > floor && fronts_[f].height() <= height_classes[c]) add_task(f, 0);
      }
      if (waiting() >= (floor > 0 ? fronts_per_full_launch : 1)) {
        add_step(FactorSmall{take_tasks(), height});
      }
    }
  }

  void add_solve(const std::vector<Wave>& waves) {
    for (const Wave& wave : waves) add_tasks(wave.sweep_small);
    add_sweep<SweepSmall>(Direction::forward);
    for (const Wave& wave : waves) add_sweep_tiles(wave.sweep_tiles, Direction::forward);
    add_sweep<SweepTiles>(Direction::forward);
    schedule_.forward_steps = schedule_.solve_steps.size();

    for (auto wave = waves.rbegin(); wave != waves.rend(); ++wave) {
      add_sweep_tiles(wave->sweep_tiles, Direction::backward);
    }
    add_sweep<SweepTiles>(Direction::backward);
    for (auto wave = waves.rbegin(); wave != waves.rend(); ++wave) add_tasks(wave->sweep_small);
    add_sweep<SweepSmall>(Direction::backward);
  }

 private:
  [[nodiscard]] bool pairs(const FrontList& list) const {
    double tiles = 0;
    double flops = 0;
    for (const int f : list) {
      tiles += 0.5 * fronts_[f].tiles() * (fronts_[f].tiles() + 1);
      flops += flops_of(fronts_[f]);
    }
    return classes_.pairs(tiles, flops);
  }

  /// The fronts' chains of pivot tiles advance together, so few blocks hold a place only to wait.
  void add_sweep_tiles(const FrontList& list, Direction direction) {
    const bool forward = direction == Direction::forward;
    for (int step = 0; !wider_than(fronts_, list, step).empty(); ++step) {
      for (const int f : wider_than(fronts_, list, step)) {
        add_task(f, forward ? step : fronts_[f].pivot_tiles() - 1 - step);
      }
    }
    if (!forward) return;
    for (const int f : list) {
      for (int tile = fronts_[f].pivot_tiles(); tile < fronts_[f].tiles(); ++tile) add_task(f, tile);
    }
  }

  template <class Kernel>
  void add_sweep(Direction direction) {
    if (waiting() == 0) return;
    const auto number = static_cast<int>(schedule_.solve_steps.size());
    schedule_.solve_steps.push_back({Kernel{take_tasks(), direction, number}, number, 0});
  }

  void add_task(int f, int tile) { schedule_.tasks.push_back({f, tile, tile, 1}); }

  void add_tasks(const FrontList& list) {
    for (const int f : list) add_task(f, 0);
  }

  /// The tasks that have no step yet.
  [[nodiscard]] int waiting() const {
    return static_cast<int>(std::ssize(schedule_.tasks) - taken_);
  }

  Tasks take_tasks() {
    const Tasks tasks{taken_, waiting()};
    taken_ += tasks.count;
    return tasks;
  }

  const std::vector<Front>& fronts_;
  const FrontClasses& classes_;
  Schedule& schedule_;
  Offset taken_ = 0;
};

}  // namespace

Schedule::Schedule(const accel_tree& tree, const std::vector<Front>& fronts,
                   const FrontClasses& classes) {
  const std::vector<Wave> waves = sort_into_waves(tree, fronts, classes);
  Builder builder(fronts, classes, *this);
  for (const Wave& wave : waves) builder.add_factor_wave(wave, wave_count++);
  if (tree.transient == 0) builder.add_solve(waves);
}

}  // namespace accel
