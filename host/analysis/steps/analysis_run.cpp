#include "analysis/steps/analysis_run.hpp"

#include <algorithm>
#include <utility>

namespace cholfact {
namespace {

struct StepInfo {
  const char* name;
  /// The shares of a usual analysis that are done before it and after it.
  double start;
  double end;
};

constexpr std::array<StepInfo, 7> step_infos{{{"input", 0, 0.05},
                                              {"graph", 0.05, 0.1},
                                              {"ordering", 0.1, 0.75},
                                              {"counts", 0.75, 0.85},
                                              {"supernodes", 0.85, 0.9},
                                              {"fronts", 0.9, 1},
                                              {"plan", 1, 1}}};

/// Often enough that cancelling seems immediate.
constexpr std::chrono::milliseconds telling_period{10};

}  // namespace

AnalysisRun::AnalysisRun(const Options& options, int threads)
    : listener_(options.on_analysis_progress), workers_(threads, observer()) {
  listener_.start();
}

void AnalysisRun::begin(AnalysisStep step) {
  stop_clock();
  step_ = static_cast<std::size_t>(step);
  share_of_step_ = 0;
  if (step == AnalysisStep::plan) recycling_.reset();
  tell();
  listener_.throw_if_stopped();
}

std::vector<ProfileEntry> AnalysisRun::finish() {
  stop_clock();
  std::vector<ProfileEntry> profile;
  profile.reserve(step_count);
  for (std::size_t s = 0; s < step_count; ++s) {
    profile.push_back({.work = step_infos.at(s).name, .seconds = seconds_.at(s)});
  }
  return profile;
}

void AnalysisRun::advance(double share) {
  if (share > 0) share_of_step_ += share;
  if (listener_.may_be_told_here() && Clock::now() - last_told_ > telling_period) tell();
  listener_.throw_if_stopped();
}

void AnalysisRun::stop_clock() {
  const Clock::time_point began = std::exchange(began_, Clock::now());
  seconds_.at(step_) += std::chrono::duration<double>(began_ - began).count();
}

void AnalysisRun::tell() {
  const StepInfo& step = step_infos.at(step_);
  told_ = std::clamp(step.start + share_of_step_ * (step.end - step.start), told_,
                     std::max(told_, step.end));
  listener_.tell(told_);
  last_told_ = Clock::now();
}

}  // namespace cholfact
