#include "support/workers.hpp"

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

namespace cholfact {
namespace {

constexpr Patience workers_patience{200};

}  // namespace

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

Workers::Workers(int count, Observer* observer)
    : count_(thread_count(count)), observer_(observer) {}

int Workers::current() const {
  return seat().team == this ? seat().number : 0;
}

void Workers::run(Index count, const void* task, void (*call)(const void*, Index)) {
  Loop loop{.task = task, .call = call, .outer = seat().loop, .count = count, .unfinished = count};
  loop.started = 1;
  const bool is_outermost = !is_running_;
  if (is_outermost) {
    thread_pool::reserve(count_);
    is_taken_.resize(count_);
    is_taken_[0] = is_running_ = true;
  }
  {
    const std::lock_guard lock(mutex_);
    Loop** end = &open_;
    while (*end != nullptr) end = &(*end)->next_open;
    *end = &loop;
    ++open_count_;
  }
  std::optional<thread_pool::Offer> offer;
  if (is_outermost) {
    offer.emplace(static_cast<Job&>(*this), count_, workers_patience);
  } else {
    thread_pool::announce();
    announce();
  }
  carry_out(loop, 0, false);
  for (std::uint32_t seen = news_; loop.unfinished > 0; seen = news_) {
    if (!run_task(&loop)) await_change(news_, seen, workers_patience);
  }
  if (is_outermost) is_running_ = false;
  if (loop.failure) std::rethrow_exception(loop.failure);
}

bool Workers::help(int thread) noexcept {
  if (open_count_ == 0) return false;
  std::unique_lock lock(mutex_);
  // With the number that it had before, a thread finds that worker's scratch in its cache.
  const bool keeps_number = thread < count_ && !is_taken_[thread];
  const auto place = keeps_number ? is_taken_.begin() + thread
                                  : std::find(is_taken_.begin(), is_taken_.end(), false);
  if (open_ == nullptr || place == is_taken_.end()) return false;
  *place = true;
  lock.unlock();

  seat() = {this, static_cast<int>(place - is_taken_.begin()), nullptr};
  while (run_task(nullptr)) {
  }
  seat() = {};
  lock.lock();
  *place = false;
  return true;
}

bool Workers::run_task(const Loop* within) {
  std::unique_lock lock(mutex_);
  Loop* loop = open_;
  while (loop != nullptr && !loop->lies_within(within)) loop = loop->next_open;
  if (loop == nullptr) return false;
  const Index index = loop->started++;
  if (loop->started == loop->count) close(*loop);
  const bool skipped = loop->failed_task != none;
  lock.unlock();
  carry_out(*loop, index, skipped);
  return true;
}

void Workers::carry_out(Loop& loop, Index index, bool is_skipped) {
  const Loop* const before = std::exchange(seat().loop, &loop);
  try {
    advance(0);
    if (!is_skipped) loop.call(loop.task, index);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (loop.failed_task == none || index < loop.failed_task) {
      loop.failed_task = index;
      loop.failure = std::current_exception();
    }
  }
  seat().loop = before;
  // The loop's caller may return as soon as this reaches 0.
  if (--loop.unfinished == 0) announce();
}

void Workers::close(const Loop& loop) {
  Loop** link = &open_;
  while (*link != &loop) link = &(*link)->next_open;
  *link = loop.next_open;
  --open_count_;
}

void Workers::announce() {
  ++news_;
  news_.notify_all();
}

}  // namespace cholfact
