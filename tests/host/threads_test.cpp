#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <latch>
#include <mutex>
#include <set>

#include "generators.hpp"
#include "support/expectations.hpp"
#include "support/float_environment.hpp"
#include "support/forks.hpp"
#include "support/mutex.hpp"
#include "support/numbering.hpp"
#include "support/thread_team.hpp"

namespace cholfact::test {
namespace {

Count threads_of_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// Ends only if all of the team's threads work on the loop at once.
void meet(const ThreadTeam& team) {
  std::latch all_here(team.size());
  team.for_each(team.size(), [&](Index /*task*/, int /*worker*/) { all_here.arrive_and_wait(); });
}

TEST(ThreadTeam, RunsEachTaskOnceOnAWorkerOfItsOwn) {
  const ThreadTeam team(4);
  for (Index count = 0; count < 200; ++count) {
    std::vector<int> runs(count);
    std::vector<std::atomic<int>> busy(4);
    std::atomic<int> clashes = 0;
    team.for_each(count, [&](Index task, int worker) {
      clashes += busy.at(worker)++;
      ++runs[task];
      --busy[worker];
    });
    EXPECT_EQ(runs, std::vector(count, 1));
    EXPECT_EQ(clashes, 0);
  }
}

TEST(ThreadTeam, CallersShareThePoolWhetherThreadsSleepOrKeepLooking) {
  for (const int patience : {0, 30, 5000}) {
    const ThreadTeam team(3, Patience(patience));
    const auto call = [&] {
      std::vector<int> runs(7);
      for (int round = 0; round < 300; ++round) {
        team.for_each(7, [&](Index i, int /*worker*/) { ++runs[i]; });
      }
      return runs;
    };
    std::future<std::vector<int>> other = std::async(std::launch::async, call);
    EXPECT_EQ(call(), std::vector(7, 300));
    EXPECT_EQ(other.get(), std::vector(7, 300));
  }
}

TEST(ThreadTeam, GetsAllOfItsThreadsAndNoMoreAfterAWiderOrNarrowerOne) {
  for (const int size : {6, 2, 5, 3}) {
    const ThreadTeam team(size);
    meet(team);
    std::mutex mutex;
    std::set<std::thread::id> threads;
    team.for_each(500, [&](Index /*task*/, int /*worker*/) {
      std::this_thread::yield();
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
    EXPECT_LE(std::ssize(threads), size);
  }
}

TEST(ThreadTeam, ALoopWithinATaskStaysOnItsThread) {
  const ThreadTeam team(3);
  std::atomic<int> at_home = 0;
  team.for_each(20, [&](Index /*task*/, int /*worker*/) {
    const std::thread::id outer = std::this_thread::get_id();
    team.for_each(10, [&](Index /*task*/, int /*worker*/) {
      at_home += std::this_thread::get_id() == outer ? 1 : 0;
    });
  });
  EXPECT_EQ(at_home, 200);
}

TEST(ThreadPool, MoreCallersThanItHasPlacesAllFinish) {
  constexpr int callers = 80;
  const ThreadTeam team(2);
  std::latch all_in_loops(callers);
  std::vector<std::future<int>> sums(callers);
  for (std::future<int>& sum : sums) {
    sum = std::async(std::launch::async, [&] {
      std::atomic<int> own = 0;
      team.for_each(4, [&](Index task, int /*worker*/) {
        if (task == 0) all_in_loops.arrive_and_wait();
        own += task;
      });
      return own.load();
    });
  }
  for (std::future<int>& sum : sums) EXPECT_EQ(sum.get(), 6);
}

TEST(ThreadPool, AHundredFactorsHaveNoMoreThreadsThanOne) {
  const SymmetricMatrix a = matrices::generate("laplace3d:13");
  const Options options{.threads = 3, .permutation = {}};
  std::vector<Solver> solvers;
  solvers.push_back(factored(a, options));
  const Count with_one = threads_of_process();
  for (int k = 1; k < 100; ++k) {
    Solver& solver = solvers.emplace_back(options);
    k % 20 == 0 ? solver.analyse(a) : solver.share_analysis(solvers.front());
    solver.factorize(a.values, k);
    static_cast<void>(solver.solve(random_vectors(a.n, 1)));
  }
  // An earlier test's threads may still have been ending.
  EXPECT_LE(threads_of_process(), with_one);
}

TEST(ThreadPool, TheChildOfAForkGetsThreadsOfItsOwn) {
  if (has_sanitizer("__tsan_init")) GTEST_SKIP() << "ThreadSanitizer cannot follow a fork";
  const ThreadTeam team(3);
  meet(team);
  EXPECT_TRUE(holds_in_child([&] { meet(team); }));
}

TEST(ThreadPool, HelpersTakeOverTheCallersSettingsAndNoSignals) {
  const ThreadTeam team(3);
  for (const Underflow underflow : {Underflow::flushed, Underflow::gradual}) {
    const UnderflowScope scope(underflow);
    const int base = underflow == Underflow::flushed ? 0 : 1;
    const Numbering numbering(base);
    std::latch all_here(team.size());
    team.for_each(team.size(), [&](Index /*task*/, int worker) {
      all_here.arrive_and_wait();
      EXPECT_EQ(current_underflow(), underflow);
      EXPECT_EQ(numbered(0), base);
      sigset_t blocked;
      pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      EXPECT_EQ(sigismember(&blocked, SIGTERM), worker == 0 ? 0 : 1);
    });
  }
}

TEST(Mutex, IsFreeInTheChildOfAFork) {
  Mutex mutex;
  const std::lock_guard lock(mutex);
  EXPECT_FALSE(mutex.try_lock());
  EXPECT_TRUE(holds_in_child([&] {
    EXPECT_TRUE(mutex.try_lock());
    EXPECT_FALSE(mutex.try_lock());
  }));
}

}  // namespace
}  // namespace cholfact::test
