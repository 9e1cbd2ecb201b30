#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "gpu/queue.hpp"
#include "schedule/phases.hpp"

namespace cholfact::bench {

/// How long a GPU takes for the tasks of a schedule and for a rank's subtrees, when it has nothing
/// else to do.
///
/// Each operation is timed at its own shape, with every side rounded to one of four lengths in an
/// octave, and scaled by its work. A staircase counts as the rectangle of its mean height. The
/// times are kept in a file. Without a GPU, a shape that the file lacks takes the nearest.
class KernelTimes {
 public:
  /// Reads the file if it exists.
  explicit KernelTimes(std::string path);

  [[nodiscard]] double seconds_of(const mpi::RankPlan& plan, const mpi::Task& task);
  /// A resident refactorization, with its values in GPU memory.
  [[nodiscard]] double seconds_of(const AssemblyTree& subtrees);

  /// The shapes that were neither measured nor in the file.
  [[nodiscard]] Count guesses() const { return std::ssize(guessed_); }
  void save() const;

 private:
  /// One of libaccel's kinds of operation with its rows, columns and depth, or `tree_kind` with its
  /// flops and its rows.
  using Shape = std::pair<int, std::array<double, 3>>;
  static constexpr int tree_kind = -1;

  /// Calls measure(rounded shape) unless that is known or there is no GPU.
  template <class Measure>
  double look_up(Shape shape, const Measure& measure);
  double seconds_of(accel_operation_kind kind, double rows, double columns, double depth = 1);
  [[nodiscard]] double guess(const Shape& shape) const;

  double measure_operation(const Shape& shape);
  double measure_tree(const AssemblyTree& tree);

  std::string path_;
  std::map<Shape, double> measured_;
  std::map<Shape, double> guessed_;
  std::optional<Connection> gpu_;
  std::optional<GpuQueue> queue_;
  GpuBuffer<Scalar> scratch_;
  Count scratch_size_ = 0;
  /// Counts from 0, as a list of rows.
  GpuBuffer<Count> rows_;
  Count batches_run_ = 0;
};

}  // namespace cholfact::bench
