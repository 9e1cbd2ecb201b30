#include "support/workers.hpp"

#include <chrono>
#include <exception>
#include <system_error>
#include <utility>

#include "support/text.hpp"
#include "support/thread_pool.hpp"

namespace cholfact {

struct Workers::Loop {
  [[nodiscard]] bool lies_within(const Loop* other) const {
    const Loop* loop = this;
    while (loop != nullptr && loop != other) loop = loop->outer;
    return loop == other;
  }

  const void* task = nullptr;
  void (*call)(const void*, Index) = nullptr;
  /// The loop whose task opened this one.
  const Loop* outer = nullptr;
  Index count = 0;
  std::atomic<Index> unfinished = 0;

  // Guarded by the mutex.
  Loop* next_open = nullptr;
  Index started = 0;
  Index failed_task = none;
  std::exception_ptr failure{};
};

/// What a thread is doing.
struct Workers::Seat {
  const Workers* team = nullptr;
  int number = 0;
  const Loop* loop = nullptr;
};

Workers::Seat& Workers::seat() {
  thread_local Seat own;
  return own;
}

Workers::Workers(int count) : count_(count > 0 ? count : available_cores()) {}

Workers::~Workers() {
  stopping_ = true;
  announce();
  for (std::thread& thread : threads_) thread.join();
}

int Workers::current() const {
  return seat().team == this ? seat().number : 0;
}

void Workers::start() {
  try {
    for (auto worker = static_cast<int>(threads_.size()) + 1; worker < count_; ++worker) {
      threads_.emplace_back([this, worker] { serve(worker); });
    }
  } catch (const std::system_error& error) {
    fail(ErrorKind::resource, "cannot start ", count_, " threads: ", error.what());
  }
}

void Workers::run(Index count, const void* task, void (*call)(const void*, Index)) {
  Loop loop{.task = task, .call = call, .outer = seat().loop, .count = count, .unfinished = count};
  {
    const std::lock_guard lock(mutex_);
    start();
    Loop** end = &open_;
    while (*end != nullptr) end = &(*end)->next_open;
    *end = &loop;
  }
  announce();
  for (std::uint32_t seen = news_; loop.unfinished > 0; seen = news_) {
    if (!help(&loop)) await_news(seen);
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void Workers::serve(int worker) {
  seat() = {this, worker, nullptr};
  for (std::uint32_t seen = news_; !stopping_; seen = news_) {
    if (!help(nullptr)) await_news(seen);
  }
}

bool Workers::help(const Loop* within) {
  std::unique_lock lock(mutex_);
  Loop* loop = open_;
  while (loop != nullptr && !loop->lies_within(within)) loop = loop->next_open;
  if (loop == nullptr) return false;
  const Index index = loop->started++;
  if (loop->started == loop->count) close(*loop);
  const bool skipped = loop->failed_task != none;
  lock.unlock();

  const Loop* const before = std::exchange(seat().loop, loop);
  try {
    if (!skipped) loop->call(loop->task, index);
  } catch (...) {
    lock.lock();
    if (loop->failed_task == none || index < loop->failed_task) {
      loop->failed_task = index;
      loop->failure = std::current_exception();
    }
    lock.unlock();
  }
  seat().loop = before;
  // The loop's caller may return as soon as this reaches 0.
  if (--loop->unfinished == 0) announce();
  return true;
}

void Workers::close(const Loop& loop) {
  Loop** link = &open_;
  while (*link != &loop) link = &(*link)->next_open;
  *link = loop.next_open;
}

void Workers::announce() {
  ++news_;
  news_.notify_all();
}

void Workers::await_news(std::uint32_t seen) const {
  // Loops come in bursts, and many are as short as waking a thread.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (news_ == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  news_.wait(seen);
}

}  // namespace cholfact
