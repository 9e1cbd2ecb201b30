#pragma once

#include <algorithm>

#include "support/listener.hpp"

namespace cholfact {

/// Counts the flops that threads have done, for Options::on_progress. It stops if that throws.
class Meter {
 public:
  /// One that nobody hears.
  Meter() = default;

  /// The listener may be empty.
  Meter(double flops, std::function<void(double)> listener)
      : flops_(flops), listener_(std::move(listener)) {}

  /// Call from the thread that is to tell the listener. It throws what that does.
  void start() {
    done_ = told_ = 0;
    listener_.start();
  }

  [[nodiscard]] bool is_heard() const { return listener_.is_there(); }

  /// Less than this is not told, and so need not be added at once.
  [[nodiscard]] double grain() const { return flops_ / 1000; }

  void add(double flops) {
    if (!is_heard()) return;
    const double done = done_ += flops;
    if (!listener_.may_be_told_here() || done - told_ <= grain()) return;
    told_ = done;
    listener_.tell(std::min(done / flops_, 1.0));
  }

  [[nodiscard]] bool has_stopped() const { return listener_.has_stopped(); }

  /// These two are for the thread that tells, and throw what the listener has thrown.
  void throw_if_stopped() const { listener_.throw_if_stopped(); }
  void finish() {
    listener_.tell(1);
    throw_if_stopped();
  }

 private:
  double flops_ = 0;
  Listener listener_;
  std::atomic<double> done_ = 0;
  double told_ = 0;
};

}  // namespace cholfact
