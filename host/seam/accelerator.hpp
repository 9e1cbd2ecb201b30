#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "accel/accel.h"
#include "cholfact/solver.hpp"
#include "numeric/multifrontal.hpp"
#include "plan/resident_plan.hpp"
#include "solve/substitution.hpp"

namespace cholfact {

/// Makes all of the solver's calls to libaccel. Whenever the GPU cannot or should not work, it says
/// so and remembers why, and the caller uses the CPU.
class Accelerator {
 public:
  /// Plans the tree on the GPU, if the options and the problem call for it. The tree must outlive
  /// this object. Throws only if the options demand a GPU and there is none.
  Accelerator(const AssemblyTree& tree, Count flops, const Options& options);

  /// Whether the GPU holds the tree, and so the latest factor.
  [[nodiscard]] bool active() const { return resident_ != nullptr; }

  /// Returns nothing if the CPU must factor instead; the GPU is then given up for good.
  std::optional<Pivots> factor(std::span<const Scalar> values);

  /// Solves with the GPU's factor. If the GPU declines, the factor is fetched and the CPU solves.
  void solve(ConstView b, View x);

  [[nodiscard]] AccelStatistics statistics() const;

  /// The host memory of the plan.
  [[nodiscard]] Count bytes() const { return plan_ ? plan_->bytes() : 0; }

 private:
  /// Returns why the GPU will not be used, or nothing if it will.
  std::string start(Count flops, const Options& options);
  void fetch_factor();

  struct Release {
    void operator()(accel_context* context) const;
    void operator()(accel_resident* resident) const;
  };

  const AssemblyTree& tree_;
  std::optional<ResidentPlan> plan_;
  std::unique_ptr<accel_context, Release> context_;
  std::unique_ptr<accel_resident, Release> resident_;
  /// A host copy of the latest factor, once a solve has needed one.
  Buffer fetched_;
  std::string reason_;
  /// A context serves one thread at a time, but solves may come from several.
  mutable std::mutex mutex_;
};

}  // namespace cholfact
