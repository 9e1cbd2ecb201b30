#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "cholfact/solver.hpp"
#include "support/allocator.hpp"
#include "support/listener.hpp"
#include "support/workers.hpp"

namespace cholfact {

/// In their usual order. One may come again, as when a second ordering is tried.
enum class AnalysisStep { input, graph, ordering, counts, supernodes, fronts, plan };

/// One analysis while it runs. It has the workers, times the steps, and tells
/// Options::on_analysis_progress. What that throws comes out of `begin` or of the workers' loops.
class AnalysisRun final : private Workers::Observer {
 public:
  /// Begins the first step.
  explicit AnalysisRun(const Options& options) : AnalysisRun(options, options.threads) {}
  AnalysisRun(const Options& options, int threads);

  [[nodiscard]] Workers& workers() { return workers_; }
  /// For steps that must leave cores to other processes.
  [[nodiscard]] Workers fewer_workers(int count) { return Workers(count, observer()); }

  /// Ends the step before. The plan replaces any earlier one, so it counts as the end of the work
  /// and cannot be cancelled.
  void begin(AnalysisStep step);

  /// Ends the last step, and returns the time of each.
  [[nodiscard]] std::vector<ProfileEntry> finish();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t step_count = static_cast<std::size_t>(AnalysisStep::plan) + 1;

  Observer* observer() { return listener_.is_there() ? this : nullptr; }
  void advance(double share) override;
  void stop_clock();
  void tell();

  std::optional<BlockRecycling> recycling_{std::in_place};
  Listener listener_;
  Workers workers_;
  std::size_t step_ = 0;
  std::atomic<double> share_of_step_ = 0;
  double told_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_told_ = began_;
  std::array<double, step_count> seconds_{};
};

}  // namespace cholfact
