#include "support/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <system_error>

#include "support/text.hpp"

namespace cholfact {

int available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::ThreadPool(int workers, std::chrono::microseconds patience) : patience_(patience) {
  try {
    for (int worker = 1; worker < workers; ++worker) {
      threads_.emplace_back([this, worker] { serve(worker); });
    }
  } catch (const std::system_error& error) {
    stop();
    fail(ErrorKind::resource, "cannot start ", workers, " threads: ", error.what());
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() {
  stop();
}

template <class Condition>
void ThreadPool::wait(std::condition_variable& signal, const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  while (std::chrono::steady_clock::now() < deadline) {
    if (holds()) return;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  signal.wait(lock, holds);
}

void ThreadPool::wake(std::condition_variable& signal) {
  // Whoever has seen the old state is asleep once the lock has been had.
  mutex_.lock();
  mutex_.unlock();
  signal.notify_all();
}

void ThreadPool::stop() {
  stopping_ = true;
  wake(loop_opened_);
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(const Loop& loop) {
  if (loop.count <= 1 || threads_.empty()) {
    for (Index index = 0; index < loop.count; ++index) loop.call(loop.task, index, 0);
    return;
  }
  const std::lock_guard turn(turn_);
  next_task_ = 0;
  open_loop_ = &loop;
  ++loops_opened_;
  wake(loop_opened_);

  take_tasks(loop, 0);

  // Closing the loop first means that a short one never waits for a thread to wake.
  open_loop_ = nullptr;
  wait(helpers_left_, [this] { return helpers_ == 0; });
}

void ThreadPool::take_tasks(const Loop& loop, int worker) {
  for (Count index = next_task_++; index < loop.count; index = next_task_++) {
    loop.call(loop.task, static_cast<Index>(index), worker);
  }
}

void ThreadPool::serve(int worker) {
  for (std::uint64_t seen = 0; !stopping_;) {
    wait(loop_opened_, [&] { return stopping_ || loops_opened_ != seen; });
    seen = loops_opened_;
    // A helper counts itself before it looks, so the loop that it finds outlives its visit.
    ++helpers_;
    if (const Loop* const loop = open_loop_) take_tasks(*loop, worker);
    if (--helpers_ == 0) wake(helpers_left_);
  }
}

}  // namespace cholfact
