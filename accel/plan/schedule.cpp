#include "plan/schedule.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "plan/tile_order.hpp"

namespace accel {
namespace {

/// A launch of small fronts gives each the shared memory of its tallest, so heights are kept apart.
constexpr std::array<int, 5> height_classes{tallest_small_front, 64, 48, 32, 16};

/// Fewer fronts than this do not fill the device, and take shorter ones along for nothing.
constexpr int fronts_per_full_launch = 256;

using FrontList = std::vector<int>;
using TaskList = std::vector<Task>;

/// The fronts of a wave, by the kernels that they meet.
struct Wave {
  std::array<FrontList, height_classes.size()> factor_small;
  FrontList factor_tiles;
  FrontList folded;
  FrontList sweep_light;
  FrontList sweep_heavy;
};

std::vector<Wave> sort_into_waves(const accel_tree& tree, std::span<const Front> fronts,
                                  const FrontClasses& classes) {
  std::vector<Wave> waves;
  std::vector<bool> has_heavy_below(tree.front_count);
  for (int f = 0; f < tree.front_count; ++f) {
    const accel_front& given = tree.fronts[f];
    if (given.wave >= std::ssize(waves)) waves.resize(given.wave + 1);
    Wave& wave = waves[given.wave];
    if (fronts[f].is_folded()) {
      wave.folded.push_back(f);
      continue;
    }
    const bool small = classes.is_small(fronts[f]);
    const bool all_light = classes.is_light(fronts[f]) && !has_heavy_below[f];
    const auto holds = [&](int height) { return fronts[f].height() <= height; };
    const auto height_class =
        std::count_if(height_classes.begin(), height_classes.end(), holds) - 1;
    (small ? wave.factor_small[height_class] : wave.factor_tiles).push_back(f);
    (all_light ? wave.sweep_light : wave.sweep_heavy).push_back(f);
    if (!all_light && given.parent != -1) has_heavy_below[given.parent] = true;
  }
  return waves;
}

/// The pieces of a wave's schedule. They do not depend on each other, or on other waves.
enum Piece {
  factor,
  leaves,
  forward_light,
  forward_heavy,
  backward_heavy,
  backward_light,
  piece_count
};

bool is_forward(Piece kind) {
  return kind < backward_heavy;
}

bool is_light(Piece kind) {
  return kind == forward_light || kind == backward_light;
}

class PieceBuilder {
 public:
  PieceBuilder(std::span<const Front> fronts, const FrontClasses& classes, const Wave& wave,
               Offset members)
      : fronts_(fronts), classes_(classes), wave_(wave), members_(std::max<Offset>(members, 1)) {}

  /// The operations count their tasks from the start of the piece.
  TaskList factor_tasks(std::vector<Operation>& operations) const {
    TaskList tasks;
    if (!wave_.factor_tiles.empty()) {
      const bool paired = pairs(wave_.factor_tiles);
      order_tiles(fronts_, widest_first(wave_.factor_tiles), paired, tasks);
      operations.emplace_back(FactorTiles{{0, static_cast<int>(tasks.size())}, paired, 0});
    }
    FactorSmall launch{};
    for (std::size_t c = 0; c < height_classes.size(); ++c) {
      if (launch.tasks.count == 0) launch = {{std::ssize(tasks), 0}, height_classes[c]};
      add_fronts(wave_.factor_small[c], tasks);
      launch.tasks.count += static_cast<int>(wave_.factor_small[c].size());
      if (launch.tasks.count * members_ >=
          (c + 1 < height_classes.size() ? fronts_per_full_launch : 1)) {
        operations.emplace_back(std::exchange(launch, {}));
      }
    }
    return tasks;
  }

  /// These serve the factorization and both sweeps.
  [[nodiscard]] TaskList leaf_tasks() const {
    TaskList tasks;
    add_fronts(wave_.folded, tasks);
    return tasks;
  }

  /// The fronts' chains of pivot tiles advance together, so few tasks hold a place only to wait.
  [[nodiscard]] TaskList sweep_tasks(Piece kind) const {
    const bool forward = is_forward(kind);
    const FrontList list = widest_first(is_light(kind) ? wave_.sweep_light : wave_.sweep_heavy);
    TaskList tasks;
    if (forward) add_row_sums(list, is_light(kind) ? 1 : row_sums_per_block, tasks);
    const auto add = [&](int f, int tile) { tasks.push_back({f, tile, tile, 1}); };
    for (int step = 0; !wider_than(fronts_, list, step).empty(); ++step) {
      for (const int f : wider_than(fronts_, list, step)) {
        add(f, forward ? step : fronts_[f].pivot_tiles() - 1 - step);
      }
    }
    if (!forward) return tasks;
    for (const int f : list) {
      for (int tile = fronts_[f].pivot_tiles(); tile < fronts_[f].tiles(); ++tile) add(f, tile);
    }
    return tasks;
  }

 private:
  /// The parts of long sums come first.
  void add_row_sums(const FrontList& list, int per_task, TaskList& tasks) const {
    for (const bool parts : {true, false}) {
      for (const int f : list) {
        const Front& front = fronts_[f];
        if (!front.is_crowded()) continue;
        const auto [begin, end] =
            parts ? Span{front.height(), front.row_sum_count} : Span{0, front.height()};
        for (int sum = begin; sum < end; sum += per_task) {
          tasks.push_back({f, sum, std::min(sum + per_task, end), 0});
        }
      }
    }
  }

  [[nodiscard]] bool pairs(const FrontList& list) const {
    double tiles = 0;
    double flops = 0;
    for (const int f : list) {
      tiles += 0.5 * fronts_[f].tiles() * (fronts_[f].tiles() + 1);
      flops += flops_of(fronts_[f]);
    }
    return classes_.pairs(tiles * static_cast<double>(members_),
                          flops * static_cast<double>(members_));
  }

  [[nodiscard]] FrontList widest_first(FrontList list) const {
    std::stable_sort(list.begin(), list.end(),
                     [&](int f, int g) { return fronts_[f].width > fronts_[g].width; });
    return list;
  }

  static void add_fronts(const FrontList& list, TaskList& tasks) {
    for (const int f : list) tasks.push_back({f, 0, 0, 1});
  }

  std::span<const Front> fronts_;
  const FrontClasses& classes_;
  const Wave& wave_;
  Offset members_;
};

/// A launch with a crowded front follows the wave's sums in their stream. The others run beside it.
void add_wave(int wave, Run crowd_sums, std::span<const Operation> operations,
              std::span<const Front> fronts, Schedule& schedule) {
  const int reserved = crowd_sums.count > 0 ? 1 : 0;
  if (reserved > 0) schedule.factor_steps.push_back({SumCrowds{crowd_sums}, wave, 0});
  int launches = 0;
  for (const Operation& operation : operations) {
    const Run run = std::visit([](const auto& kernel) { return kernel.tasks; }, operation);
    const bool follows =
        reserved > 0 &&
        std::ranges::any_of(std::span(schedule.tasks).subspan(run.first, run.count),
                            [&](const Task& task) { return fronts[task.front].is_crowded(); });
    const int stream = follows ? 0 : reserved + launches++ % (stream_count - reserved);
    schedule.factor_steps.push_back({operation, wave, stream});
  }
}

/// tasks_of(kind) is the run of those pieces in all waves.
template <class TasksOf>
void add_solve(const TasksOf& tasks_of, Schedule& schedule) {
  std::vector<Step>& steps = schedule.solve_steps;
  const auto add = [&](const auto& kernel) {
    if (kernel.tasks.count > 0) steps.push_back({kernel, static_cast<int>(steps.size()), 0});
  };
  const auto add_sweeps = [&](Direction direction, Piece first, Piece second) {
    add(Sweep{tasks_of(first), direction, is_light(first), false, first - forward_light});
    add(Sweep{tasks_of(second), direction, is_light(second), tasks_of(first).count > 0,
              second - forward_light});
  };
  add(SweepLeaves{tasks_of(leaves), Direction::forward});
  add_sweeps(Direction::forward, forward_light, forward_heavy);
  schedule.forward_steps = steps.size();
  add_sweeps(Direction::backward, backward_heavy, backward_light);
  add(SweepLeaves{tasks_of(leaves), Direction::backward});
}

}  // namespace

Schedule::Schedule(const accel_tree& tree, const Tables& tables, const FrontClasses& classes,
                   const CallerThreads& threads) {
  const std::span<const Front> fronts = tables.fronts;
  const std::vector<Wave> waves = sort_into_waves(tree, fronts, classes);
  wave_count = static_cast<int>(waves.size());
  // The pieces of one kind lie together, in the order in which they run.
  const int kinds = tree.transient == 0 ? piece_count : forward_light;
  std::vector<TaskList> pieces(std::size_t{1} * kinds * wave_count);
  std::vector<std::vector<Operation>> operations(wave_count);
  threads.for_each(std::ssize(pieces), [&](Offset number) {
    const auto kind = static_cast<Piece>(number / wave_count);
    const Offset turn = number % wave_count;
    const Offset wave = is_forward(kind) ? turn : wave_count - 1 - turn;
    const PieceBuilder builder(fronts, classes, waves[wave], tree.members);
    pieces[number] = kind == factor   ? builder.factor_tasks(operations[wave])
                     : kind == leaves ? builder.leaf_tasks()
                                      : builder.sweep_tasks(kind);
  });

  std::vector<Offset> start{0};
  for (const TaskList& piece : pieces) start.push_back(start.back() + std::ssize(piece));
  tasks = Table<Task>(start.back());
  threads.for_each(std::ssize(pieces), [&](Offset number) {
    const TaskList piece = std::move(pieces[number]);
    std::copy(piece.begin(), piece.end(), &tasks[start[number]]);
  });
  const auto run_of = [&](Piece kind, Span some_waves) {
    const Offset first = start[Offset{kind} * wave_count + some_waves.begin];
    return Run{first, static_cast<int>(start[Offset{kind} * wave_count + some_waves.end] - first)};
  };

  for (int wave = 0; wave < wave_count; ++wave) {
    for (Operation& operation : operations[wave]) {
      std::visit([&](auto& kernel) { kernel.tasks.first += start[wave]; }, operation);
      if (auto* tiles = std::get_if<FactorTiles>(&operation)) tiles->counter = factor_counters++;
    }
    if (const Run folded = run_of(leaves, {wave, wave + 1}); folded.count > 0) {
      operations[wave].emplace_back(FactorLeaves{folded});
    }
    add_wave(wave, tables.crowds.of_wave(wave), operations[wave], fronts, *this);
  }
  if (tree.transient == 0)
    add_solve([&](Piece kind) { return run_of(kind, {0, wave_count}); }, *this);
}

}  // namespace accel
