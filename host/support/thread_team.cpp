#include "support/thread_team.hpp"

namespace cholfact {
namespace {

thread_local bool is_in_shared_loop = false;

}  // namespace

class ThreadTeam::Loop final : public thread_pool::Job {
 public:
  Loop(Index count, const void* task, Call call, int size)
      : count_(count), size_(size), task_(task), call_(call) {}

  bool help(int /*thread*/) noexcept override {
    if (next_task_ >= count_ || next_worker_ >= size_) return false;
    const int worker = next_worker_++;
    if (worker < size_) take_tasks(worker);
    return worker < size_;
  }

  void take_tasks(int worker) {
    is_in_shared_loop = true;
    for (Count index = next_task_++; index < count_; index = next_task_++) {
      call_(task_, static_cast<Index>(index), worker);
    }
    is_in_shared_loop = false;
  }

 private:
  Index count_;
  int size_;
  const void* task_;
  Call call_;
  /// All threads write these, so they have a cache line to themselves.
  alignas(64) std::atomic<Count> next_task_ = 0;
  std::atomic<int> next_worker_ = 1;
};

void ThreadTeam::run(Index count, const void* task, Call call) const {
  if (count <= 1 || size_ == 1 || is_in_shared_loop) {
    for (Index index = 0; index < count; ++index) call(task, index, 0);
    return;
  }
  Loop loop(count, task, call, size_);
  const thread_pool::Offer offer(loop, size_, patience_);
  loop.take_tasks(0);
}

}  // namespace cholfact
