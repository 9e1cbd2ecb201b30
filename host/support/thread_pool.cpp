#include "support/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <system_error>

#include "support/cgroups.hpp"
#include "support/text.hpp"

namespace cholfact {

int available_cores() {
  // Threads beyond a container's quota would only make the others wait.
  static const std::optional<int> quota = cgroup_cores();
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cores, quota.value_or(cores)));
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

std::uint32_t ThreadPool::await_change(const Counter& counter, std::uint32_t old) const {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  while (counter == old && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  counter.wait(old);
  return counter;
}

void ThreadPool::stop() {
  stopping_ = true;
  ++calls_;
  calls_.notify_all();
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
  ++calls_;
  calls_.notify_all();

  take_tasks(loop, 0);

  // Closing the loop first means that a short one never waits for a thread to wake.
  open_loop_ = nullptr;
  for (std::uint32_t busy = helpers_; busy > 0;) busy = await_change(helpers_, busy);
}

void ThreadPool::take_tasks(const Loop& loop, int worker) {
  for (Count index = next_task_++; index < loop.count; index = next_task_++) {
    loop.call(loop.task, static_cast<Index>(index), worker);
  }
}

void ThreadPool::serve(int worker) {
  for (std::uint32_t seen = 0; !stopping_;) {
    seen = await_change(calls_, seen);
    // A helper counts itself before it looks, so the loop that it finds outlives its visit.
    ++helpers_;
    if (const Loop* const loop = open_loop_) take_tasks(*loop, worker);
    if (--helpers_ == 0) helpers_.notify_one();
  }
}

}  // namespace cholfact
