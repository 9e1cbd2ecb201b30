#include "plan/schedule.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace accel {
namespace {

/// A launch of small fronts gives each the shared memory of its tallest, so heights are kept apart.
constexpr std::array<int, 5> height_classes{16, 32, 48, 64, tallest_small_front};

/// Fewer fronts than this do not fill the device, and take shorter ones along for nothing.
constexpr int fronts_per_full_launch = 256;

/// A large front's triangular solve is recursed into GEMM down to this many tiles.
constexpr int solve_leaf_tiles = 4;

/// The fronts of a wave by class: small ones tallest first, tiled widest, and large costliest.
struct Wave {
  std::vector<int> small;
  std::vector<int> tiled;
  std::vector<int> large;
};

class Builder {
 public:
  Builder(const std::vector<Front>& fronts, Schedule& schedule)
      : fronts_(fronts), schedule_(schedule) {}

  void add_factor_wave(const Wave& wave) {
    start_wave(schedule_.factor_steps);
    add_small_fronts(wave.small);
    add_tiled_fronts(wave.tiled);
    std::array<double, library_lanes> load{};
    for (const int f : wave.large) {
      auto* const lightest = std::min_element(load.begin(), load.end());
      *lightest += flops_of(fronts_[f]);
      lane_ = first_library_lane + static_cast<int>(lightest - load.begin());
      add_large_front(f);
    }
  }

  void add_sweep_wave(const Wave& wave, Direction direction) {
    start_wave(schedule_.solve_steps);
    std::vector<int> others = wave.large;
    others.insert(others.end(), wave.tiled.begin(), wave.tiled.end());
    lane_ = others.empty() ? 0 : 1;
    for (const int f : wave.small) add_task(f, 0, 0);
    launch<SweepSmall>(direction);
    if (others.empty()) return;

    // The fronts' chains of pivot tiles advance together, so few blocks hold a place only to wait.
    lane_ = 0;
    sort_by(others, [](const Front& front) { return front.width; });
    for (int step = 0; step < fronts_[others.front()].pivot_tiles(); ++step) {
      for (const int f : wider_than(others, step)) {
        const int tile =
            direction == Direction::forward ? step : fronts_[f].pivot_tiles() - 1 - step;
        add_task(f, tile, tile);
      }
    }
    if (direction == Direction::forward) {
      for (const int f : others) add_column_tasks(f, 0, fronts_[f].pivot_tiles());
    }
    launch<SweepTiles>(direction, schedule_.sweep_counters++);
  }

  /// Sorts fronts by falling key.
  template <class Key>
  void sort_by(std::vector<int>& list, const Key& key) const {
    std::stable_sort(list.begin(), list.end(),
                     [&](int a, int b) { return key(fronts_[a]) > key(fronts_[b]); });
  }

 private:
  void add_small_fronts(const std::vector<int>& tallest_first) {
    const auto class_of = [&](int f) {
      return *std::lower_bound(height_classes.begin(), height_classes.end(), fronts_[f].height());
    };
    for (auto f = tallest_first.begin(); f != tallest_first.end();) {
      const int height = class_of(*f);
      for (int count = 0;
           f != tallest_first.end() && (class_of(*f) == height || count < fronts_per_full_launch);
           ++f, ++count) {
        add_task(*f, 0, 0);
      }
      lane_ = 1 + lane_ % small_lanes;
      launch<FactorSmall>(height);
    }
  }

  /// Left-looking, so that assembly and update meet in one kernel and a tile is formed only once.
  void add_tiled_fronts(const std::vector<int>& widest_first) {
    if (widest_first.empty()) return;
    lane_ = 0;
    for (int column = 0; column < fronts_[widest_first.front()].pivot_tiles(); ++column) {
      const auto active = wider_than(widest_first, column);
      // The diagonal tiles take longest, so they start first.
      for (const int f : active) add_task(f, column, column);
      for (const int f : active) add_column_tasks(f, column, column + 1);
      launch<FormTiles>(true);
      for (const int f : active) add_column_tasks(f, column, column + 1);
      launch<SolveTiles>(1);
    }
    for (const int f : widest_first) add_lower_tiles(f, fronts_[f].pivot_tiles());
    launch<FormTiles>(true);
  }

  void add_large_front(int f) {
    const Front& front = fronts_[f];
    add_lower_tiles(f, 0);
    launch<FormTiles>(false);
    add_step(LibraryPotrf{f});
    if (front.below == 0) return;

    // The recursion of the triangular solve, unrolled: after leaf number i, counted from 1, the
    // last i & -i leaves are done and update as many that follow.
    constexpr int leaf_width = solve_leaf_tiles * tile_size;
    for (int leaf = 1, first = 0; first < front.pivot_tiles(); ++leaf, first += solve_leaf_tiles) {
      add_column_tasks(f, first, front.pivot_tiles());
      launch<SolveTiles>(std::min(solve_leaf_tiles, front.pivot_tiles() - first));
      const int done = leaf * leaf_width;
      const int reach = (leaf & -leaf) * leaf_width;
      if (done < front.width) {
        add_step(LibraryGemm{f, {done - reach, done}, {done, std::min(done + reach, front.width)}});
      }
    }
    add_step(LibrarySyrk{f});
  }

  /// The fronts that have a pivot tile with this number.
  [[nodiscard]] std::span<const int> wider_than(const std::vector<int>& widest_first,
                                                int tile) const {
    return {widest_first.begin(),
            std::partition_point(widest_first.begin(), widest_first.end(),
                                 [&](int f) { return fronts_[f].pivot_tiles() > tile; })};
  }

  void add_task(int f, int row, int column) { schedule_.tasks.push_back({f, row, column}); }

  void add_column_tasks(int f, int column, int first_row) {
    for (int row = first_row; row < fronts_[f].tiles(); ++row) add_task(f, row, column);
  }

  void add_lower_tiles(int f, int first_column) {
    for (int column = first_column; column < fronts_[f].tiles(); ++column) {
      add_column_tasks(f, column, column);
    }
  }

  /// Adds a step for the tasks that have none yet, if there are any.
  template <class Kernel, class... Arguments>
  void launch(Arguments... arguments) {
    const Tasks tasks{launched_, static_cast<int>(std::ssize(schedule_.tasks) - launched_)};
    launched_ += tasks.count;
    if (tasks.count > 0) add_step(Kernel{tasks, arguments...});
  }

  void add_step(const Operation& operation) { steps_->push_back({operation, wave_, lane_}); }

  void start_wave(std::vector<Step>& steps) {
    steps_ = &steps;
    ++wave_;
    lane_ = 0;
  }

  const std::vector<Front>& fronts_;
  Schedule& schedule_;
  std::vector<Step>* steps_ = nullptr;
  Offset launched_ = 0;
  int wave_ = -1;
  int lane_ = 0;
};

}  // namespace

Schedule::Schedule(const accel_tree& tree, const std::vector<Front>& fronts,
                   const FrontClasses& classes) {
  std::vector<Wave> waves;
  for (int f = 0; f < tree.front_count; ++f) {
    const int number = tree.fronts[f].wave;
    if (number >= std::ssize(waves)) waves.resize(number + 1);
    Wave& wave = waves[number];
    const FrontClass kind = classes.of(fronts[f]);
    (kind == FrontClass::small   ? wave.small
     : kind == FrontClass::tiled ? wave.tiled
                                 : wave.large)
        .push_back(f);
  }

  Builder builder(fronts, *this);
  for (Wave& wave : waves) {
    builder.sort_by(wave.small, [](const Front& front) { return front.height(); });
    builder.sort_by(wave.tiled, [](const Front& front) { return front.width; });
    builder.sort_by(wave.large, flops_of);
    builder.add_factor_wave(wave);
  }
  for (const Wave& wave : waves) builder.add_sweep_wave(wave, Direction::forward);
  forward_steps = solve_steps.size();
  for (auto wave = waves.rbegin(); wave != waves.rend(); ++wave) {
    builder.add_sweep_wave(*wave, Direction::backward);
  }
}

}  // namespace accel
