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

ThreadPool::ThreadPool(int workers) {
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

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  loop_opened_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(const Loop& loop) {
  if (loop.count <= 1 || threads_.empty()) {
    for (Index index = 0; index < loop.count; ++index) loop.call(loop.task, index, 0);
    return;
  }
  std::unique_lock lock(mutex_);
  next_task_ = 0;
  open_loop_ = &loop;
  ++loops_opened_;
  lock.unlock();
  loop_opened_.notify_all();

  take_tasks(loop, 0);

  // Closing the loop first means that a short one never waits for a thread to wake.
  lock.lock();
  open_loop_ = nullptr;
  helpers_left_.wait(lock, [this] { return helpers_ == 0; });
}

void ThreadPool::take_tasks(const Loop& loop, int worker) {
  for (Count index = next_task_++; index < loop.count; index = next_task_++) {
    loop.call(loop.task, static_cast<Index>(index), worker);
  }
}

void ThreadPool::serve(int worker) {
  std::uint64_t joined = 0;
  std::unique_lock lock(mutex_);
  while (true) {
    loop_opened_.wait(
        lock, [&] { return stopping_ || (open_loop_ != nullptr && loops_opened_ != joined); });
    if (stopping_) return;
    joined = loops_opened_;
    const Loop& loop = *open_loop_;
    ++helpers_;
    lock.unlock();
    take_tasks(loop, worker);
    lock.lock();
    if (--helpers_ == 0) helpers_left_.notify_one();
  }
}

}  // namespace cholfact
