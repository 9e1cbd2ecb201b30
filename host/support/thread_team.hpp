#pragma once

#include "support/thread_pool.hpp"
#include "support/view.hpp"

namespace cholfact {

/// Runs the flat loops of numeric work on up to a given number of the pool's threads. Their tasks
/// must not throw, and in return a loop takes no memory and no lock for a task.
///
/// A team owns no threads, so it is cheap to copy, and any number of callers may use it at once. A
/// loop within a task runs on that task's thread.
class ThreadTeam {
 public:
  /// The calling thread alone.
  ThreadTeam() = default;

  /// With the calling thread. Throws a resource error if the pool cannot have so many.
  explicit ThreadTeam(int size, Patience patience = {}) : size_(size), patience_(patience) {
    thread_pool::reserve(size);
  }

  [[nodiscard]] int size() const { return size_; }

  /// Calls task(index, worker) for each index below `count`, starting them in increasing order, and
  /// returns when all have ended. Tasks that run at the same time have different workers, which are
  /// less than size(). The calling thread is worker 0.
  template <class Task>
  void for_each(Index count, const Task& task) const {
    run(count, &task, [](const void* erased, Index index, int worker) {
      (*static_cast<const Task*>(erased))(index, worker);
    });
  }

  /// The same for task(piece), on the pieces of this length into which the range is cut.
  template <class Task>
  void for_each_piece(Range range, Index length, const Task& task) const {
    for_each(range.piece_count(length),
             [&](Index number, int /*worker*/) { task(range.piece(number, length)); });
  }

 private:
  class Loop;
  using Call = void (*)(const void* task, Index index, int worker);

  void run(Index count, const void* task, Call call) const;

  int size_ = 1;
  Patience patience_{};
};

}  // namespace cholfact
