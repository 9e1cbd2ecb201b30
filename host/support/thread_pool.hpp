#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "support/cores.hpp"

// The one owner of the process's threads. Every solver's reading, analysis, factorizations and
// solves borrow them, a loop at a time, through a ThreadTeam or through Workers.
//
// The pool has the threads that the widest loop so far asked for. For loops that run at the same
// time it grows further, up to one thread for each core, and beyond that they share. The caller of
// a loop always works on it too, so no loop depends on getting help. Idle threads sleep, and end
// with the process. They run on any of the job's cores, and leave signals to the program's threads.
namespace cholfact {

/// How long a thread with nothing to do keeps looking before it sleeps. Loops come in bursts, and
/// many are as short as waking a thread.
using Patience = std::chrono::microseconds;

/// Threads sleep on these directly. With a condition variable they would wake one after another,
/// through its mutex, and hold up the caller's next loop.
using Signal = std::atomic<std::uint32_t>;

/// Returns the signal's new value, once it differs from `old`.
std::uint32_t await_change(const Signal& signal, std::uint32_t old, Patience patience);

namespace thread_pool {

/// Makes sure that this many threads can work together, the calling one included. Throws a resource
/// error if the system will not start them.
void reserve(int threads);

/// Work that the pool's threads can join and leave at any time.
class Job {
 public:
  /// Does tasks until none is left to start, and returns whether there were any. `thread` is the
  /// pool's number for the calling thread, from 1.
  virtual bool help(int thread) noexcept = 0;

 protected:
  ~Job() = default;
};

/// While this lives, the pool's threads help with the job. Its destructor waits until they have all
/// left. It throws nothing, and allocates only if the pool grows.
class Offer {
 public:
  /// The job has room for this many threads, the calling one included.
  Offer(Job& job, int threads, Patience patience) noexcept;
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;
  ~Offer();

 private:
  int helpers_;
  Patience patience_;
  /// Negative if too many jobs are on offer, which leaves this one to its caller.
  int slot_ = -1;
};

/// Tells the threads that a job on offer has new tasks.
void announce() noexcept;

}  // namespace thread_pool
}  // namespace cholfact
