#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "accel/accel.h"
#include "cholfact/solver.hpp"
#include "numeric/dense.hpp"
#include "numeric/multifrontal.hpp"
#include "plan/resident_plan.hpp"
#include "solve/substitution.hpp"

namespace cholfact {

/// A GPU as this process sees it.
struct Device {
  int number = 0;
  /// The same in every process, whatever its number there.
  std::array<std::uint8_t, 16> id{};
  Count memory = 0;
};

/// Makes all of the solver's calls to libaccel. Whenever the GPU cannot or should not work, it says
/// so and remembers why, and the caller uses the CPU.
class Accelerator {
 public:
  [[nodiscard]] static bool linked();

  /// Decides whether the options and the problem call for a GPU. The tree must outlive this object.
  Accelerator(const AssemblyTree& tree, Count flops, const Options& options);

  /// If a GPU is called for, finds the one whose turn it is among those visible, without opening
  /// it. Like `open`, it throws if the options demand a GPU and there is none.
  std::optional<Device> find_device(int turn);

  /// If a GPU is called for, plans the tree on this one. A memory limit of 0 is no limit.
  void open(int device, Count memory_limit);

  /// Leaves the work to the CPU for good.
  void give_up(std::string reason);

  /// Whether the GPU holds the tree, and so the latest factor.
  [[nodiscard]] bool active() const { return resident_ != nullptr; }

  /// Returns nothing if the CPU must factor instead; the GPU is then given up.
  std::optional<Pivots> factor(std::span<const Scalar> values);

  /// The host's copy of a root's update matrix.
  [[nodiscard]] ConstView update_of(Index root) const;

  /// These use the GPU's factor. If the GPU declines, the factor is fetched and the CPU works.
  void solve(ConstView b, View x);
  void sweep(Direction direction, View y);

  /// The dense steps of a front in host memory, as in dense.hpp; several threads may take them at
  /// once. accel.h has no routines for these, so the CPU does them all.
  [[nodiscard]] Index cholesky(View a) const { return dense::cholesky(a); }
  void solve_right(ConstView l, View b) const { dense::solve_right(l, b); }
  void subtract_outer(ConstView a, ConstView b, View c) const {
    dense::subtract_outer(a, b, c, dense::Output::keep);
  }

  [[nodiscard]] AccelStatistics statistics() const;

  /// The host memory of the plan and of the roots' update matrices.
  [[nodiscard]] Count bytes() const {
    return plan_ ? plan_->bytes() + plan_->roots_size * scalar_bytes : 0;
  }

 private:
  /// Returns whether there is a context for this device now.
  bool connect(int device, Count memory_limit);
  [[nodiscard]] accel_counters counters() const;

  /// Makes a solving call. Returns the factor in host memory if the CPU must do the work instead.
  template <class Call>
  std::optional<HostFactor> solve_or_fetch(const Call& call);

  struct Release {
    void operator()(accel_context* context) const;
    void operator()(accel_resident* resident) const;
  };

  const AssemblyTree& tree_;
  bool required_;
  int graph_batch_;
  /// Present while a GPU is called for.
  std::optional<ResidentPlan> plan_;
  std::unique_ptr<accel_context, Release> context_;
  std::unique_ptr<accel_resident, Release> resident_;
  Buffer root_updates_;
  /// A host copy of the latest factor, once a solve has needed one.
  Buffer fetched_;
  std::string reason_;
  /// A context serves one thread at a time, but solves may come from several.
  mutable std::mutex mutex_;
};

}  // namespace cholfact
