#include "support/thread_pool.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <type_traits>

#include "support/float_environment.hpp"
#include "support/numbering.hpp"
#include "support/signals.hpp"
#include "support/text.hpp"

namespace cholfact {

std::uint32_t await_change(const Signal& signal, std::uint32_t old, Patience patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (signal == old && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  signal.wait(old);
  return signal;
}

namespace thread_pool {
namespace {

constexpr int cache_line = 64;

/// The place of one job on offer.
struct alignas(cache_line) Slot {
  std::atomic<Job*> job = nullptr;
  /// A thread counts itself before it reads `job`, so the job that it finds outlives its visit.
  Signal visitors = 0;
  bool is_taken = false;
  /// The settings of the thread that made the offer. They are written before `job`.
  Underflow underflow = Underflow::gradual;
  int base = 1;
};

struct Pool {
  std::array<Slot, 64> slots;
  /// No later slot has ever been taken.
  std::atomic<int> slots_used = 0;
  /// Rises whenever there are new tasks.
  Signal news = 0;
  /// Threads with higher numbers stay asleep, so that a narrow loop keeps no others busy.
  std::atomic<int> invited = 0;
  std::atomic<Patience> patience = Patience();

  /// Guards what follows, and which slots are taken.
  alignas(cache_line) std::mutex mutex;
  int started = 0;
  /// The helpers that the jobs on offer have room for.
  int demand = 0;
};

// The threads are still there while the program's statics are destroyed.
static_assert(std::is_trivially_destructible_v<Pool>);
constinit Pool pool;

/// The child of a fork has none of the threads, and starts its own.
[[gnu::constructor]] void empty_after_forks() {
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&pool); });
}

bool help(const Slot& slot, Job& job, int thread) {
  const UnderflowScope underflow(slot.underflow);
  const Numbering numbering(slot.base);
  return job.help(thread);
}

bool visit(Slot& slot, int thread) {
  if (slot.job == nullptr) return false;
  ++slot.visitors;
  Job* const job = slot.job;
  const bool has_worked = job != nullptr && help(slot, *job, thread);
  if (--slot.visitors == 0) slot.visitors.notify_one();
  return has_worked;
}

[[noreturn]] void serve(int thread, const cpu_set_t& cores) {
  sched_setaffinity(0, sizeof cores, &cores);
  const FloatEnvironment environment;
  while (true) {
    for (int invited = pool.invited; thread > invited; invited = pool.invited) {
      pool.invited.wait(invited);
    }
    const std::uint32_t seen = pool.news;
    bool has_worked = false;
    for (int s = 0; s < pool.slots_used; ++s) has_worked |= visit(pool.slots[s], thread);
    if (!has_worked) await_change(pool.news, seen, pool.patience);
  }
}

/// The threads serve later callers too, so they are not kept to the cores of one that is pinned.
cpu_set_t cores_of_pool() {
  cpu_set_t cores = job_cores();
  if (cpu_set_t of_main; sched_getaffinity(getpid(), sizeof of_main, &of_main) == 0) {
    CPU_OR(&cores, &cores, &of_main);
  }
  return cores;
}

/// The caller holds the mutex.
void grow_to(int helpers) {
  if (pool.started >= helpers) return;
  const cpu_set_t cores = cores_of_pool();
  const BlockedSignals blocked;
  for (; pool.started < helpers; ++pool.started) {
    std::thread(serve, pool.started + 1, cores).detach();
  }
}

}  // namespace

void reserve(int threads) {
  if (threads <= 1) return;
  const std::lock_guard lock(pool.mutex);
  try {
    grow_to(threads - 1);
  } catch (const std::system_error& error) {
    fail(ErrorKind::resource, "cannot start ", threads, " threads: ", error.what());
  }
}

Offer::Offer(Job& job, int threads, Patience patience) noexcept
    : helpers_(threads - 1), patience_(patience) {
  std::unique_lock lock(pool.mutex);
  auto* const slot = std::ranges::find(pool.slots, false, &Slot::is_taken);
  if (slot == pool.slots.end()) return;
  slot_ = static_cast<int>(slot - pool.slots.begin());
  slot->is_taken = true;
  slot->underflow = current_underflow();
  slot->base = Numbering::base();
  slot->job = &job;
  if (slot_ == pool.slots_used) ++pool.slots_used;

  pool.demand += helpers_;
  try {
    if (pool.demand > pool.started)
      grow_to(std::min(pool.demand, std::max(threads, available_cores()) - 1));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the job
  }
  pool.patience = patience;
  const bool invites_more = pool.invited.exchange(pool.demand) < pool.demand;
  lock.unlock();
  if (invites_more) pool.invited.notify_all();
  announce();
}

Offer::~Offer() {
  if (slot_ < 0) return;
  Slot& slot = pool.slots[slot_];
  // Withdrawing the job first means that a short one never waits for a thread to wake.
  slot.job = nullptr;
  for (std::uint32_t busy = slot.visitors; busy > 0;) {
    busy = await_change(slot.visitors, busy, patience_);
  }
  const std::lock_guard lock(pool.mutex);
  slot.is_taken = false;
  pool.demand -= helpers_;
}

void announce() noexcept {
  ++pool.news;
  pool.news.notify_all();
}

}  // namespace thread_pool
}  // namespace cholfact
