#pragma once

#include <algorithm>
#include <exception>
#include <mutex>

#include "accel/accel.h"

namespace accel {

/// Runs loops on the threads that the caller lends through accel_options::run_tasks, or on the
/// calling thread if it lends none. It owns no thread, and is cheap to copy.
class CallerThreads {
 public:
  CallerThreads() = default;
  explicit CallerThreads(const accel_options& options)
      : run_(options.run_tasks), pool_(options.pool) {}

  /// Calls visit(index) for each index below `count`. If calls throw, the exception of the lowest
  /// index is passed on.
  template <class Count, class Visit>
  void for_each(Count count, const Visit& visit) const {
    constexpr std::int64_t most_tasks = 256;
    const auto tasks = static_cast<int>(std::min<std::int64_t>(count, most_tasks));
    std::mutex mutex;
    std::exception_ptr failure;
    int failed_task = tasks;
    auto task = [&](int t) noexcept {
      const auto start = [&](std::int64_t of) { return static_cast<Count>(of * count / tasks); };
      try {
        for (auto index = start(t), end = start(t + 1); index < end; ++index) visit(index);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (t > failed_task) return;
        failed_task = t;
        failure = std::current_exception();
      }
    };
    if (run_ == nullptr || tasks <= 1) {
      for (int t = 0; t < tasks; ++t) task(t);
    } else {
      run_(
          pool_, tasks, [](void* erased, int t) { (*static_cast<decltype(task)*>(erased))(t); },
          &task);
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  accel_run_tasks run_ = nullptr;
  void* pool_ = nullptr;
};

}  // namespace accel
