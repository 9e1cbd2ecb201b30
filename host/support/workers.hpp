#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "support/view.hpp"

namespace cholfact {

/// Rows, columns or vertices in one task of a light loop.
constexpr Index items_per_task = 1 << 13;

/// Threads for the irregular work of reading and analysis. Unlike a ThreadPool's, their loops may
/// nest and throw. They start with the first loop that has several tasks.
class Workers {
 public:
  /// With the calling thread. 0 is one for each core that the process may use.
  explicit Workers(int count);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] int count() const { return count_; }

  /// Which of them is calling, from 0. While it waits for a loop it takes only tasks from within
  /// that loop, so a task that starts none has the worker's scratch memory to itself.
  [[nodiscard]] int current() const;

  // NOLINTBEGIN(misc-no-recursion): a task may start a loop

  /// Calls task(index) for each index below `count`, starting them in increasing order, and returns
  /// when all have ended. After a task throws no more start, and the lowest index's exception wins.
  template <class Task>
  void for_each(Index count, const Task& task) {
    if (count <= 1 || count_ == 1) {
      for (Index index = 0; index < count; ++index) task(index);
      return;
    }
    run(count, &task,
        [](const void* erased, Index index) { (*static_cast<const Task*>(erased))(index); });
  }

  /// The same for task(piece), on the pieces of this length into which the range is cut.
  template <class Task>
  void for_each_piece(Range range, Index length, const Task& task) {
    for_each(range.piece_count(length), [&](Index number) { task(range.piece(number, length)); });
  }

  // NOLINTEND(misc-no-recursion)

 private:
  struct Loop;
  struct Seat;
  static Seat& seat();

  void run(Index count, const void* task, void (*call)(const void*, Index));
  void start();
  void serve(int worker);
  /// Runs one task from within the loop, or from any if it is null. Returns whether there was one.
  bool help(const Loop* within);
  void close(const Loop& loop);
  void announce();
  void await_news(std::uint32_t seen) const;

  int count_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  /// The loops that have tasks left to start, the oldest first.
  Loop* open_ = nullptr;
  /// Rises when a loop opens or ends, and for stopping.
  std::atomic<std::uint32_t> news_ = 0;
  std::atomic<bool> stopping_ = false;
};

/// An item for each worker.
template <class Item>
class PerWorker {
 public:
  explicit PerWorker(const Workers& workers) : workers_(workers), items_(workers.count()) {}

  Item& own() { return items_[workers_.current()].item; }

 private:
  /// Keeps the items on different cache lines.
  struct Padded {
    Item item{};
    char padding[64]{};
  };

  const Workers& workers_;
  std::vector<Padded> items_;
};

}  // namespace cholfact
