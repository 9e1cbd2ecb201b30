#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "context.hpp"
#include "kernels/kernels.hpp"
#include "plan/schedule.hpp"
#include "plan/tables.hpp"
#include "runtime/libraries.hpp"
#include "runtime/replay.hpp"

namespace accel {

/// A tree that lives on the device. All of its memory and handles are taken when it is planned. A
/// transient one lives there only from a factorization until its room is needed, and always at the
/// same place, so its graphs stay valid. Its context's device must be current in every call.
class Resident {
 public:
  /// The tree must be valid, and the context must outlive this object.
  Resident(Context& context, const accel_tree& tree, const FrontClasses& classes = {});
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident();

  accel_pivots factor(const Scalar* values);
  void solve(Offset columns, Offset stride, const Scalar* b, Scalar* x);
  void sweep(Direction direction, Offset columns, Offset stride, Scalar* y);
  void fetch(Offset offset, Offset count, Scalar* destination);

  [[nodiscard]] int device() const { return context_.device(); }

 private:
  Resident(Context& context, const accel_tree& tree, const FrontClasses& classes,
           const Tables& tables);

  void open_libraries();
  void place_on_device(const accel_tree& tree, const Tables& tables);
  accel_pivots run_factorization(const Scalar* values);
  void copy_out(Offset offset, Offset count, Scalar* destination);
  void launch(const Step& step);

  /// Calls pass(first) for each group of columns, with `vectors_` ready for that group.
  template <class Pass>
  void for_each_pass(Offset columns, Offset stride, bool has_vectors, const Pass& pass);
  void run_solve_steps(std::span<const Step> steps);
  void upload_columns(Scalar* to, const Scalar* from, Offset stride, Offset rows);
  /// Brings down the first n rows of each column.
  void download_columns(Scalar* to, Offset to_stride, const Scalar* from, Offset from_stride);
  void add_root_updates(Scalar* y, Offset stride);
  void wait() const;

  /// These positions of a front, within its panel or within its update matrix.
  [[nodiscard]] Block block(const Front& front, Span rows, Span columns) const;

  Context& context_;
  std::vector<Front> fronts_;
  Schedule schedule_;
  Offset arena_size_;
  Offset value_count_;
  double flops_ = 0;
  /// The roots that reach into the boundary, in the order of their update matrices; their rows, and
  /// room for their update vectors.
  std::vector<int> open_roots_;
  std::vector<int> root_rows_;
  std::vector<Scalar> root_updates_;

  bool transient_;
  /// A transient tree has the start of the other's memory in `tables_`: the part that is only read.
  Context::Memory memory_{nullptr, {}};
  std::vector<std::byte> tables_;
  std::byte* start_ = nullptr;
  DeviceTree tree_{};
  DeviceVectors vectors_{};
  DiagonalSummary* summaries_ = nullptr;

  const Lanes& lanes_;
  /// For each library lane in use.
  std::map<int, Workspace> workspaces_;
  Replay factor_replay_;
  /// By the first step, the number of steps and the number of right-hand sides, none of which a
  /// graph can change.
  std::map<std::tuple<const Step*, std::size_t, int>, Replay> solve_replays_;
  bool has_factor_ = false;
};

}  // namespace accel
