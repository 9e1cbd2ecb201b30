#pragma once

#include <array>
#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "accel/accel.h"
#include "cholfact/solver.hpp"
#include "cpu/substitution.hpp"
#include "factor/dense.hpp"
#include "factor/pivots.hpp"
#include "support/thread_pool.hpp"
#include "support/values.hpp"

namespace cholfact {

/// A GPU as this process sees it.
struct Device {
  int number = 0;
  /// The same in every process, whatever its number there.
  std::array<std::uint8_t, 16> id{};
  Count memory = 0;
};

/// What a connection to a GPU may take.
struct Allowance {
  int device = 0;
  /// 0 is no limit.
  Count memory = 0;
  /// For the dense routines; with 0 they are not used.
  Count dense_memory = 0;
  /// The threads that may call them at once, and the calls that libaccel is to have room for.
  int threads = 1;
  int callers = 1;
  /// If these are set, the plans are profiled.
  accel_note_time note_time = nullptr;
  void* listener = nullptr;
};

/// Makes all of the solver's calls to libaccel. Whenever the GPU cannot or should not work, it says
/// so and remembers why, and the caller uses the CPU.
class Accelerator {
 public:
  [[nodiscard]] static bool linked();

  /// Whether a process with this much work and these options would use a GPU that is there.
  [[nodiscard]] static bool expected(double flops, const Options& options);

  /// As cholfact::start_gpu.
  [[nodiscard]] static std::future<void> start_early(Index n, Count entries,
                                                     const Options& options);

  /// Either may lie in GPU memory. It needs no connection, and throws unless it succeeds.
  static void copy(ConstView from, View to);

  /// Decides whether the options and the process's flops call for a GPU.
  Accelerator(double flops, const Options& options);
  Accelerator(const Accelerator&) = delete;
  Accelerator& operator=(const Accelerator&) = delete;

  /// Gives up if the flops are too few for a resident tree of this many levels.
  void weigh_depth(Index levels);

  /// Whether a GPU that is still called for is there. It does not open it.
  [[nodiscard]] bool probe();

  /// Whether a GPU is still called for, and whether the options demand one.
  [[nodiscard]] bool wanted() const { return reason_.empty(); }
  [[nodiscard]] bool required() const { return required_; }

  /// If a GPU is called for, finds the one whose turn it is among those visible, without opening
  /// it. Like `connect`, it throws if the options demand a GPU and there is none.
  std::optional<Device> find_device(int turn);

  /// Replaces any earlier connection, whose plans must have been released. Returns whether a GPU is
  /// still called for.
  bool connect(const Allowance& allowance);

  /// Leaves the work to the CPU for good. The plans must have been released.
  void give_up(std::string reason);

  /// Why the latest plan, or the dense routines as a whole, were declined.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  /// Starts a new count of the GPU's flops. Callers add those of the fronts that they hand over.
  void begin_factorization() { flops_done_ = 0; }
  void count_flops(double flops) { flops_done_ += flops; }

  /// Whether results were lost since the connection was made, and why. Factoring calls then do
  /// nothing but claim to succeed, so that callers may run to their end before they start again.
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] std::string failure() const { return failure_.data(); }

  /// While this lives, the pool's threads help with copies. It must then run no loop that calls.
  class Helpers {
   public:
    Helpers(Accelerator* gpu, ThreadPool* pool);
    Helpers(const Helpers&) = delete;
    Helpers& operator=(const Helpers&) = delete;
    ~Helpers();

   private:
    Accelerator* gpu_;
    ThreadPool* previous_;
  };

  [[nodiscard]] AccelStatistics statistics() const;
  [[nodiscard]] accel_counters counters() const;

  // Resident trees.

  struct Release {
    void operator()(accel_context* context) const;
    void operator()(accel_resident* plan) const;
  };
  using Plan = std::unique_ptr<accel_resident, Release>;

  /// Null if it is declined.
  [[nodiscard]] Plan plan(const accel_tree& tree);

  /// A call of these that does not succeed is a failure.
  Pivots factor(const Plan& plan, const Values& values);
  void fetch(const Plan& plan, Count offset, Count count, Scalar* destination);

  /// These return false if they are declined, and throw if they fail. `solve` also throws if b or x
  /// is not finite. Several columns must have the same stride in both.
  [[nodiscard]] static bool solve(const Plan& plan, ConstVectors b, Vectors x);
  [[nodiscard]] static bool sweep(const Plan& plan, Direction direction, View y);
  /// Like `fetch`, but for a factor that is finished, so it throws unless it succeeds.
  static void fetch_factor(const Plan& plan, Count offset, Count count, Scalar* destination);

  // The dense routines. Several threads may call them at once.

  /// The bytes that flagged matrices and transient plans have; 0 without the dense routines.
  [[nodiscard]] Count room() const { return room_; }

  /// Whether a front with this many pivots and flops passes the cutoff.
  [[nodiscard]] bool passes_cutoff(Index width, double flops) const;

  /// As in dense.hpp. They return false if the CPU must do the work instead. A bad pivot is left
  /// on the diagonal, for dense::first_bad_pivot.
  [[nodiscard]] bool cholesky(View a);
  [[nodiscard]] bool subtract_outer(ConstView a, ConstView b, View c);
  /// t = t l^-T, and then u -= t t^T in the lower triangle unless u is empty.
  [[nodiscard]] bool solve_right(ConstView l, View t, View u = {},
                                 dense::Output output = dense::Output::keep);

  enum class Part { whole, lower };

  /// Keeps a matrix on the GPU while it lives. What has not been flushed by then is lost.
  struct Unflag {
    ConstView matrix;
    void operator()(Accelerator* gpu) const;
  };
  using Flag = std::unique_ptr<Accelerator, Unflag>;

  /// Null if it is declined. An output also is without U-caching.
  [[nodiscard]] Flag flag_input(ConstView matrix);
  [[nodiscard]] Flag flag_output(View matrix, Part part);
  [[nodiscard]] bool caches_outputs() const { return u_cache_; }

  /// Starts the queued calls, and brings this part of a flagged output up to date on the host.
  void flush(View matrix = {}, Part part = Part::whole);

 private:
  void disconnect();

  [[nodiscard]] std::unique_lock<std::mutex> take_turn();
  /// Makes a call unless the GPU has failed. Returns false if it is declined.
  template <class Call>
  bool offer(const Call& call);
  /// The same for a call that computes.
  template <class Call>
  bool offer_work(double flops, const Call& call);
  /// The same for one without which the results are lost.
  template <class Call>
  void insist(const Call& call);
  void note_failure();
  Flag flag(ConstView view, std::uint32_t mode);

  double flops_;
  bool required_;
  bool u_cache_;
  accel_options settings_{};
  std::unique_ptr<accel_context, Release> context_;
  /// Those of the context that was closed last.
  accel_counters last_counters_{};
  Count room_ = 0;
  Index cutoff_ = 0;
  ThreadPool* helpers_ = nullptr;

  /// Were a call declined because the GPU is busy, the bits would depend on timing. So callers take
  /// turns unless there is room for them all.
  bool takes_turns_ = false;
  std::mutex turn_;

  std::atomic<double> flops_done_ = 0;
  std::atomic<bool> failed_ = false;
  std::array<char, 512> failure_{};
  std::string refusal_;
  std::string reason_;
};

}  // namespace cholfact
