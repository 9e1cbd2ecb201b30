#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <thread>

#include "support/call_back.hpp"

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
    stopped_ = false;
    cause_ = nullptr;
    teller_ = std::this_thread::get_id();
    tell(0);
    throw_if_stopped();
  }

  [[nodiscard]] bool is_heard() const { return listener_ != nullptr; }

  /// Less than this is not told, and so need not be added at once.
  [[nodiscard]] double grain() const { return flops_ / 1000; }

  void add(double flops) {
    if (!is_heard()) return;
    const double done = done_ += flops;
    if (std::this_thread::get_id() != teller_ || done - told_ <= grain()) return;
    told_ = done;
    tell(std::min(done / flops_, 1.0));
  }

  [[nodiscard]] bool has_stopped() const { return stopped_; }

  /// These two are for the thread that tells, and throw what the listener has thrown.
  void throw_if_stopped() const {
    if (cause_) std::rethrow_exception(cause_);
  }
  void finish() {
    tell(1);
    throw_if_stopped();
  }

 private:
  void tell(double share) noexcept {
    if (!is_heard() || stopped_) return;
    try {
      call_back(listener_, share);
    } catch (...) {
      cause_ = std::current_exception();
      stopped_ = true;
    }
  }

  double flops_ = 0;
  std::function<void(double)> listener_;
  std::thread::id teller_;
  std::atomic<double> done_ = 0;
  double told_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr cause_;
};

}  // namespace cholfact
