#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>

#include "support/call_back.hpp"

namespace cholfact {

/// A caller's function that hears the progress of some work, and stops it by throwing.
class Listener {
 public:
  Listener() = default;

  /// The function may be empty.
  explicit Listener(std::function<void(double)> function) : function_(std::move(function)) {}

  /// Tells a share of 0, and makes the calling thread the one that tells.
  void start() {
    stopped_ = false;
    cause_ = nullptr;
    teller_ = std::this_thread::get_id();
    tell(0);
    throw_if_stopped();
  }

  [[nodiscard]] bool is_there() const { return function_ != nullptr; }
  [[nodiscard]] bool may_be_told_here() const { return std::this_thread::get_id() == teller_; }
  [[nodiscard]] bool has_stopped() const { return stopped_; }

  void tell(double share) noexcept {
    if (!is_there() || stopped_) return;
    try {
      call_back(function_, share);
    } catch (...) {
      cause_ = std::current_exception();
      stopped_ = true;
    }
  }

  /// Throws what the function has thrown.
  void throw_if_stopped() const {
    if (stopped_) std::rethrow_exception(cause_);
  }

 private:
  std::function<void(double)> function_;
  std::thread::id teller_;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr cause_;
};

}  // namespace cholfact
