#pragma once

#include <array>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "context.hpp"
#include "kernels/kernels.hpp"
#include "plan/schedule.hpp"
#include "plan/tables.hpp"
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

  accel_pivots factor(const Scalar* values, Scalar shift = 0);
  void solve(Offset columns, Offset stride, const Scalar* b, Scalar* x);
  void sweep(Direction direction, Offset columns, Offset stride, Scalar* y);
  void fetch(Offset offset, Offset count, Scalar* destination);

  [[nodiscard]] int device() const { return context_.device(); }

 private:
  struct Planned {
    Tables tables;
    Schedule schedule;
  };

  /// The kernels are loaded and the staging is pinned meanwhile.
  static Planned plan(Context& context, const accel_tree& tree, const FrontClasses& classes);
  Resident(Context& context, const accel_tree& tree, Planned planned);

  /// Building a graph would count as work in a profile.
  [[nodiscard]] int graph_batch() const { return profiler_.enabled() ? 0 : context_.graph_batch(); }

  void place_on_device(const accel_tree& tree, const Tables& tables);
  void upload_values(const Scalar* values, Scalar shift);
  accel_pivots run_factorization(const Scalar* values, Scalar shift);
  void queue_waves();
  void copy_out(Offset offset, Offset count, Scalar* destination);
  void launch(const Step& step);

  /// Whether one of the caller's arrays lies on the device. If so, the staging's stream waits for
  /// the caller's work.
  bool adopt(const Scalar* array);

  /// Makes the main stream wait for the uploads so far.
  void follow_uploads();
  void wait() const;

  // The solves, in resident_solve.cpp.

  /// Chooses the right-hand sides in a pass, and returns the end of their vectors in the arena.
  Offset place_vectors(const accel_tree& tree, const Tables& tables);
  /// Checks the arguments, and returns the number of columns to take at a time, or 0 for no work.
  int start_solve(Offset columns, Offset stride, bool has_vectors);
  void finish_solve();
  /// Ends the solve if b is not finite. The device is busy meanwhile.
  void check_right_hand_sides(Offset columns, Offset stride, const Scalar* b, bool on_device);
  /// Points `vectors_` at one of the two outer buffers, and marks the rest as not yet computed.
  void start_pass(Offset columns, int buffer);
  void run_solve_steps(std::span<const Step> steps);
  void upload_columns(const Scalar* from, Offset stride, Scalar* to, Offset rows);
  /// Brings down the first n rows of each column.
  void download_columns(const Scalar* from, Offset from_stride, Scalar* to, Offset to_stride,
                        int columns);
  void add_root_updates(Scalar* y, Offset stride);

  Context& context_;
  const WaveStreams& streams_;
  Staging& staging_;
  Profiler& profiler_;

  Schedule schedule_;
  Offset arena_size_;
  Offset value_count_;
  double flops_ = 0;
  /// The roots that reach into the boundary, in the order of their update matrices; their rows, and
  /// room for their update vectors.
  std::vector<Front> open_roots_;
  std::vector<int> root_rows_;
  std::vector<Scalar> root_updates_;

  bool transient_;
  /// Null for a transient tree, which keeps what is only read in `tables_`, and uploads that for
  /// each factorization.
  Context::Memory memory_{nullptr, {}};
  std::vector<std::byte> tables_;
  std::byte* start_ = nullptr;
  DeviceTree tree_{};
  WaveClock* clocks_ = nullptr;
  /// What a factorization clears: the tree's progress, counters and shift, and then the clocks.
  Offset counter_bytes_ = 0;
  DiagonalSummary* summaries_ = nullptr;

  Offset vectors_offset_ = 0;
  int pass_columns_ = 0;
  DeviceVectors vectors_{};

  Event uploaded_ = make_event();
  Event callers_work_ = make_event();
  std::array<Event, 2> swept_{make_event(), make_event()};
  Replay factor_replay_;
  /// By the first step, the number of steps, the number of right-hand sides and their buffer, none
  /// of which a graph can change.
  std::map<std::tuple<const Step*, std::size_t, int, const Scalar*>, Replay> solve_replays_;
  bool has_factor_ = false;
};

}  // namespace accel
