#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>

namespace cholfact {

/// Counts the flops that threads have done, for Options::on_progress.
class Meter {
 public:
  /// The listener may be empty.
  Meter(double flops, std::function<void(double)> listener)
      : flops_(flops), listener_(std::move(listener)) {}

  /// Call from the thread that is to tell the listener.
  void start() {
    done_ = told_ = 0;
    teller_ = std::this_thread::get_id();
    tell(0);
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

  void finish() const { tell(1); }

 private:
  void tell(double share) const noexcept {
    if (is_heard()) listener_(share);
  }

  double flops_;
  std::function<void(double)> listener_;
  std::thread::id teller_;
  std::atomic<double> done_ = 0;
  double told_ = 0;
};

}  // namespace cholfact
