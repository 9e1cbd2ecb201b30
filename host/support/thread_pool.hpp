#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "support/view.hpp"

namespace cholfact {

/// The number of cores that this process may run on, and has the quota for.
int available_cores();

/// Runs loops of independent tasks. The calling thread takes part as worker 0, so a pool of one
/// starts no thread. Callers take turns, and a task must not be one.
class ThreadPool {
 public:
  /// A thread with nothing to do keeps looking for this long before it sleeps.
  explicit ThreadPool(int workers, std::chrono::microseconds patience = {});
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int workers() const { return static_cast<int>(threads_.size()) + 1; }

  /// Calls task(index, worker) for each index below `count`, starting them in increasing order, and
  /// returns when all have ended. Tasks must not throw. Nothing is allocated.
  template <class Task>
  void for_each(Index count, const Task& task) {
    run({count, &task, [](const void* erased, Index index, int worker) {
           (*static_cast<const Task*>(erased))(index, worker);
         }});
  }

  /// The same for task(piece), on the pieces of this length into which the range is cut.
  template <class Task>
  void for_each_piece(Range range, Index length, const Task& task) {
    for_each(range.piece_count(length),
             [&](Index number, int /*worker*/) { task(range.piece(number, length)); });
  }

 private:
  struct Loop {
    Index count = 0;
    const void* task = nullptr;
    void (*call)(const void*, Index, int) = nullptr;
  };

  /// Threads sleep on these directly. With a condition variable they would wake one after another,
  /// through its mutex, and hold up the caller's next loop.
  using Counter = std::atomic<std::uint32_t>;

  void run(const Loop& loop);
  void take_tasks(const Loop& loop, int worker);
  void serve(int worker);
  void stop();
  /// Returns the counter's new value.
  [[nodiscard]] std::uint32_t await_change(const Counter& counter, std::uint32_t old) const;

  std::chrono::microseconds patience_;
  std::mutex turn_;
  std::atomic<const Loop*> open_loop_ = nullptr;
  /// Rises for each loop, and for stopping.
  Counter calls_ = 0;
  Counter helpers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<Count> next_task_{0};
  std::vector<std::thread> threads_;
};

/// Calls task(index) for each index below `count`: on the pool, or on this thread if it is null.
template <class Task>
void for_each_in(ThreadPool* pool, Index count, const Task& task) {
  if (pool != nullptr) {
    pool->for_each(count, [&](Index index, int /*worker*/) { task(index); });
  } else {
    for (Index index = 0; index < count; ++index) task(index);
  }
}

}  // namespace cholfact
