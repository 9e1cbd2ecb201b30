#include "kernel_times.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "gpu/gpu_factor.hpp"
#include "gpu/library.hpp"
#include "stopwatch.hpp"
#include "support/text.hpp"

namespace cholfact::bench {
namespace {

/// The longest list of rows in a parcel.
constexpr Count most_listed_rows = 1 << 22;

template <class... Visits>
struct Overloaded : Visits... {
  using Visits::operator()...;
};
template <class... Visits>
Overloaded(Visits...) -> Overloaded<Visits...>;

double rounded(double length) {
  const double step = std::max(1.0, std::exp2(std::floor(std::log2(length)) - 2));
  return std::max(1.0, std::round(length / step)) * step;
}

/// The time of a tree goes with its flops, and that of an operation with all of its sides.
double work_of(int kind, const std::array<double, 3>& sides) {
  return kind < 0 ? sides[0] : sides[0] * sides[1] * sides[2];
}

template <class Work>
double least_seconds(int runs, const Work& work) {
  double least = HUGE_VAL;
  for (int run = 0; run < runs; ++run) least = std::min(least, cli::seconds_of(work));
  return least;
}

}  // namespace

KernelTimes::KernelTimes(std::string path) : path_(std::move(path)) {
  if (std::ifstream file(path_); file) nlohmann::json::parse(file).get_to(measured_);
  try {
    if (!is_accel_linked()) throw Declined("libaccel is not linked");
    queue_.emplace(gpu_.emplace(Connection::Settings()));
    std::vector<Count> rows(most_listed_rows);
    std::iota(rows.begin(), rows.end(), 0);
    rows_ = upload(*gpu_, rows);
  } catch (const Declined& declined) {
    if (measured_.empty())
      fail(ErrorKind::resource, "there are no times in ", path_, ", and ", declined.what());
    queue_.reset();
  }
}

void KernelTimes::save() const {
  if (queue_) std::ofstream(path_) << nlohmann::json(measured_) << '\n';
}

template <class Measure>
double KernelTimes::look_up(Shape shape, const Measure& measure) {
  const double work = work_of(shape.first, shape.second);
  if (work == 0) return 0;
  for (double& side : shape.second) side = rounded(side);
  auto& known = queue_ || measured_.contains(shape) ? measured_ : guessed_;
  if (!known.contains(shape)) known[shape] = queue_ ? measure(shape) : guess(shape);
  return known[shape] * work / work_of(shape.first, shape.second);
}

double KernelTimes::guess(const Shape& shape) const {
  double least_distance = HUGE_VAL;
  double seconds = 0;
  for (const auto& [other, its_seconds] : measured_) {
    double distance = 0;
    for (int k = 0; k < 3; ++k) distance += std::abs(std::log(other.second[k] / shape.second[k]));
    if (other.first != shape.first || distance >= least_distance) continue;
    least_distance = distance;
    seconds = its_seconds * work_of(shape.first, shape.second) / work_of(other.first, other.second);
  }
  // A small shape's time is mostly that of its launch, which does not scale.
  for (const auto& [other, its_seconds] : measured_) {
    const bool holds_it = other.first == shape.first &&
                          std::ranges::equal(other.second, shape.second, std::greater_equal());
    if (holds_it) seconds = std::min(seconds, its_seconds);
  }
  return seconds;
}

double KernelTimes::seconds_of(accel_operation_kind kind, double rows, double columns,
                               double depth) {
  return look_up({kind, {rows, columns, depth}},
                 [this](const Shape& shape) { return measure_operation(shape); });
}

double KernelTimes::seconds_of(const AssemblyTree& subtrees) {
  const double flops = total_flops(subtrees.fronts);
  return look_up({tree_kind, {flops, 1.0 * subtrees.n(), 1}}, [&](const Shape& shape) {
    return measure_tree(subtrees) * shape.second[0] / flops;
  });
}

double KernelTimes::seconds_of(const mpi::RankPlan& plan, const mpi::Task& task) {
  const auto real = [](Count count) { return static_cast<double>(count); };
  const auto move_piece = [&](accel_operation_kind kind, const mpi::Piece& piece, Range columns) {
    const auto heights = piece.heights.begin();
    const double size = std::reduce(heights + columns.begin, heights + columns.end, 0.0);
    return seconds_of(kind, size / columns.size(), columns.size());
  };
  const Overloaded seconds_for{
      [&](const mpi::CopyRows& op) { return seconds_of(ACCEL_ASSIGN, op.count, op.from.columns); },
      [&](const mpi::Gather& op) {
        return seconds_of(ACCEL_ASSIGN, real(op.items.count), op.columns);
      },
      [&](const mpi::Scatter& op) {
        return seconds_of(ACCEL_ASSIGN, real(op.items.count), op.columns);
      },
      [&](const mpi::StartShare& op) {
        const mpi::Share& share = plan.part.shares[op.share];
        const mpi::ShareLayout& layout = plan.layout.shares[op.share];
        double seconds = seconds_of(ACCEL_CLEAR, real(layout.panel_size), 1) +
                         seconds_of(ACCEL_CLEAR, real(layout.update_size), 1) +
                         seconds_of(ACCEL_ADD, real(std::ssize(share.entry_rows)), 1);
        for (const mpi::Piece& piece : share.kept) {
          seconds += move_piece(ACCEL_ADD, piece, {0, static_cast<Index>(piece.heights.size())});
        }
        return seconds;
      },
      [&](const mpi::PackPiece& op) { return move_piece(ACCEL_ASSIGN, *op.piece, op.columns); },
      [&](const mpi::AddPiece& op) { return move_piece(ACCEL_ADD, *op.piece, op.columns); },
      [&](const mpi::FactorDiagonal& op) {
        return seconds_of(ACCEL_CHOLESKY, op.block.rows, op.block.rows);
      },
      [&](const mpi::SolvePanel& op) {
        return seconds_of(ACCEL_SOLVE_RIGHT, op.panel.rows, op.panel.columns);
      },
      [&](const mpi::Update& op) {
        const double entries = real(plan.layout.shares[op.share].entries_in(op.columns));
        return seconds_of(ACCEL_SUBTRACT_OUTER, entries / op.columns.size(), op.columns.size(),
                          op.for_rows.matrix.columns);
      },
      [](const auto& /*op*/) -> double {
        fail(ErrorKind::other, "only factorizations are timed");
      }};
  double seconds = 0;
  for (const mpi::Operation& operation : task.operations)
    seconds += std::visit(seconds_for, operation);
  return seconds;
}

/// Several follow each other in one batch, as a schedule's do, so the wait for the last counts
/// little.
double KernelTimes::measure_operation(const Shape& shape) {
  accel_operation op{};
  op.size = sizeof op;
  op.kind = static_cast<accel_operation_kind>(shape.first);
  op.rows = std::llround(shape.second[0]);
  op.columns = std::llround(shape.second[1]);
  op.depth = static_cast<Index>(shape.second[2]);
  const auto stride = round_up<Count>(op.rows, 8);
  const auto other_stride = round_up<Count>(op.columns, 8);
  const Count a_size =
      std::max(stride * std::max<Count>(op.columns, op.depth), other_stride * op.columns);
  const Count size = stride * op.columns + a_size + other_stride * op.depth;
  if (size > scratch_size_) {
    scratch_.reset();
    scratch_ = allocate_on_gpu(*gpu_, scratch_size_ = size + size / 2);
  }
  op.c = {scratch_.get(), stride, nullptr, nullptr, 0};
  op.a = {scratch_.get() + stride * op.columns,
          op.kind == ACCEL_SOLVE_RIGHT ? other_stride : stride, nullptr, nullptr, 0};
  op.b = {static_cast<Scalar*>(op.a.data) + a_size, other_stride, nullptr, nullptr, 0};
  if ((op.kind == ACCEL_ASSIGN || op.kind == ACCEL_ADD) && op.rows <= most_listed_rows)
    op.c.rows = rows_.get();

  const int repeats = work_of(shape.first, shape.second) < 1e9 ? 4 : 1;
  const GpuQueue::Batch batch = queue_->make_batch(std::vector(repeats, op));
  return least_seconds(3,
                       [&] {
                         queue_->enqueue(ACCEL_BULK, batch);
                         for (++batches_run_; queue_->ended(ACCEL_BULK) < batches_run_;) {
                         }
                         if (gpu_->has_failed()) fail(ErrorKind::other, gpu_->failure());
                       }) /
         repeats;
}

double KernelTimes::measure_tree(const AssemblyTree& tree) {
  scratch_.reset();
  scratch_size_ = 0;
  std::vector<Scalar> values(tree.value_count());
  tree.for_each_entry([&](Index i, Index j, Count source) { values[source] = i == j ? 1e6 : -1; });
  try {
    GpuFactor factor(tree, *gpu_);
    factor.leave_updates_on_gpu();
    const GpuBuffer<Scalar> on_gpu = allocate_on_gpu(*gpu_, std::ssize(values));
    transfer(*gpu_, {values.data()}, {on_gpu.get()}, std::ssize(values));
    Meter meter;
    // The second run builds the graphs.
    const double seconds = least_seconds(total_flops(tree.fronts) < 1e13 ? 3 : 1, [&] {
      factor.factor({{on_gpu.get(), values.size()}, 0, Memory::gpu}, meter);
    });
    if (gpu_->has_failed()) fail(ErrorKind::other, gpu_->failure());
    return seconds;
  } catch (const Declined& declined) {
    fail(ErrorKind::resource, declined.what());
  }
}

}  // namespace cholfact::bench
