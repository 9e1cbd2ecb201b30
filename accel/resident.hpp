#pragma once

#include <map>
#include <vector>

#include "context.hpp"
#include "kernels/kernels.hpp"
#include "plan/schedule.hpp"
#include "plan/tables.hpp"
#include "runtime/libraries.hpp"
#include "runtime/replay.hpp"

namespace accel {

/// A tree that lives on the device. All of its memory and handles are taken when it is planned.
/// Its context's device must be current in every call.
class Resident {
 public:
  /// The tree must be valid, and the context must outlive this object.
  Resident(Context& context, const accel_tree& tree, const FrontClasses& classes = {});
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident();

  accel_pivots factor(const Scalar* values);
  void solve(Offset columns, Offset stride, const Scalar* b, Scalar* x);
  void fetch(Offset offset, Offset count, Scalar* destination);

  [[nodiscard]] int device() const { return context_.device(); }

 private:
  Resident(Context& context, const accel_tree& tree, const FrontClasses& classes,
           const Tables& tables);

  void open_libraries();
  void place_on_device(const accel_tree& tree, const Tables& tables);
  void launch(const Step& step);
  void wait() const;

  /// These positions of a front, within its panel or within its update matrix.
  [[nodiscard]] DeviceView block(const Front& front, Span rows, Span columns) const;

  Context& context_;
  std::vector<Front> fronts_;
  Schedule schedule_;
  Offset arena_size_;
  Offset value_count_;
  double flops_ = 0;

  DeviceMemory memory_;
  Offset memory_bytes_ = 0;
  DeviceTree tree_{};
  DeviceVectors vectors_{};
  DiagonalSummary* summaries_ = nullptr;

  Lanes lanes_;
  /// One for each library lane in use.
  std::vector<Libraries> libraries_;
  Replay factor_replay_;
  /// By the number of right-hand sides, which a graph cannot change.
  std::map<int, Replay> solve_replays_;
  bool has_factor_ = false;
};

}  // namespace accel
