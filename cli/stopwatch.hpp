#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace cholfact::cli {

/// Runs the work and returns its wall-clock time.
template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// `samples` must not be empty.
inline double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// Of at least one run of the work, in milliseconds.
template <class Work>
double median_ms(int runs, const Work& work) {
  std::vector<double> seconds(runs);
  for (double& each : seconds) each = seconds_of(work);
  return 1e3 * median(seconds);
}

}  // namespace cholfact::cli
