#include "cluster.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <tuple>

#include "support/text.hpp"

namespace cholfact::bench {
namespace {

using mpi::Lane;

/// A rank's task. The task `none` is what precedes its schedule.
struct Job {
  int rank = 0;
  Index task = none;
  double seconds = 0;
};

class Simulation {
 public:
  Simulation(const Cluster& cluster, const std::vector<RankWork>& work)
      : cluster_(cluster),
        work_(work),
        ranks_(work.size()),
        gpus_(work.size()),
        ends_(work.size()) {
    for (int r = 0; r < std::ssize(work); ++r) {
      count_obstacles(r);
      at(work[r].arrival, [this, r] { submit({r, none, work_[r].first_seconds}, Lane::urgent); });
    }
  }

  std::vector<double> run() {
    while (!events_.empty()) {
      const Event event = events_.top();
      events_.pop();
      now_ = event.time;
      event.action();
    }
    if (unended_ > 0) fail(ErrorKind::other, "the schedules deadlock");
    return ends_;
  }

 private:
  struct Event {
    double time;
    Count number;
    std::function<void()> action;

    bool operator<(const Event& other) const {
      return std::tie(time, number) > std::tie(other.time, other.number);
    }
  };

  struct Rank {
    std::vector<Index> obstacles;
    std::vector<mpi::Tasks> followers;
  };

  struct Gpu {
    /// Of the urgent lane and of the bulk. The job that runs is at the head of its line.
    std::array<std::deque<Job>, 2> lines;
    std::optional<Lane> running;
    double since = 0;
    int last_rank = none;
    /// Counts the starts, so that the end of a job that was stopped can be passed over.
    Count turn = 0;
    /// When its links within the node and to the network are free.
    std::array<double, 2> out_free{};
    std::array<double, 2> in_free{};
  };

  [[nodiscard]] const std::vector<mpi::Task>& tasks_of(int rank) const {
    return work_[rank].schedule->tasks;
  }
  Gpu& gpu_of(int rank) { return gpus_[rank / cluster_.ranks_per_gpu]; }

  void at(double time, std::function<void()> action) {
    events_.push({time, event_count_++, std::move(action)});
  }

  /// A task also waits for the one before it in its lane, and for the start of the schedule.
  void count_obstacles(int r) {
    const std::vector<mpi::Task>& tasks = tasks_of(r);
    Rank& rank = ranks_[r];
    rank.followers.resize(tasks.size());
    std::array<mpi::Tasks, mpi::lane_count> latest;
    for (Index t = 0; t < std::ssize(tasks); ++t) {
      mpi::Tasks after = tasks[t].after;
      if (!tasks[t].is_message()) {
        std::ranges::copy(std::exchange(latest[static_cast<int>(tasks[t].lane)], {t}),
                          std::back_inserter(after));
      }
      rank.obstacles.push_back(static_cast<Index>(after.size()) + 1);
      for (const Index earlier : after) rank.followers[earlier].push_back(t);
    }
    unended_ += std::ssize(tasks) + 1;
  }

  void end(int rank, Index task) {
    --unended_;
    ends_[rank] = now_;
    const auto release = [&](Index t) {
      if (--ranks_[rank].obstacles[t] > 0) return;
      const mpi::Task& ready = tasks_of(rank)[t];
      ready.is_message() ? post(rank, t) : submit({rank, t, work_[rank].seconds[t]}, ready.lane);
    };
    if (task != none) return void(std::ranges::for_each(ranks_[rank].followers[task], release));
    for (Index t = 0; t < std::ssize(tasks_of(rank)); ++t) release(t);
  }

  void submit(Job job, Lane lane) {
    Gpu& gpu = gpu_of(job.rank);
    gpu.lines[static_cast<int>(lane)].push_back(job);
    if (gpu.running == Lane::bulk && lane == Lane::urgent && gpu.last_rank == job.rank) {
      gpu.lines[1].front().seconds -= std::max(now_ - gpu.since, 0.0);
      gpu.running.reset();
    }
    if (!gpu.running) start_next(gpu);
  }

  /// A shared GPU stays with a rank while that has work.
  void start_next(Gpu& gpu) {
    auto lane = gpu.lines[0].empty() ? Lane::bulk : Lane::urgent;
    for (const Lane own : {Lane::bulk, Lane::urgent}) {
      std::deque<Job>& line = gpu.lines[static_cast<int>(own)];
      const auto found = std::ranges::find(line, gpu.last_rank, &Job::rank);
      if (found == line.end()) continue;
      std::rotate(line.begin(), found, found + 1);
      lane = own;
    }
    std::deque<Job>& line = gpu.lines[static_cast<int>(lane)];
    if (line.empty()) return;
    const int before = std::exchange(gpu.last_rank, line.front().rank);
    gpu.running = lane;
    gpu.since = now_ + (before != none && before != gpu.last_rank ? cluster_.turn_seconds : 0);
    at(gpu.since + line.front().seconds, [this, &gpu, &line, turn = ++gpu.turn] {
      if (turn != gpu.turn) return;
      const Job job = line.front();
      line.pop_front();
      // What the job releases is there before the next is chosen.
      gpu.running = Lane::urgent;
      end(job.rank, job.task);
      gpu.running.reset();
      start_next(gpu);
    });
  }

  /// The first of a message's two tasks waits for the second.
  void post(int rank, Index task) {
    const mpi::Message& message = tasks_of(rank)[task].message;
    const bool sends = tasks_of(rank)[task].lane == Lane::outgoing;
    const int from = sends ? rank : message.peer;
    const int to = sends ? message.peer : rank;
    const auto [other, is_first] = posted_.try_emplace({from, to, message.number}, task);
    if (is_first) return;
    const Index other_task = posted_.extract(other).mapped();
    if (tasks_of(message.peer)[other_task].message.size != message.size) {
      fail(ErrorKind::other, "two ranks differ in the size of a message");
    }

    const int ranks_per_node = cluster_.ranks_per_gpu * cluster_.gpus_per_node;
    const int link = from / ranks_per_node == to / ranks_per_node ? 0 : 1;
    const auto bytes = static_cast<double>(message.size * scalar_bytes);
    double& out_free = gpu_of(from).out_free[link];
    double& in_free = gpu_of(to).in_free[link];
    out_free = in_free = std::max({now_, out_free, in_free}) +
                         bytes / (link == 0 ? cluster_.node_rate : cluster_.network_rate);
    at(in_free + cluster_.latency, [this, rank, task, peer = message.peer, other_task] {
      end(rank, task);
      end(peer, other_task);
    });
  }

  const Cluster& cluster_;
  const std::vector<RankWork>& work_;
  std::vector<Rank> ranks_;
  std::vector<Gpu> gpus_;
  std::vector<double> ends_;
  /// By sender, receiver and number.
  std::map<std::tuple<int, int, Index>, Index> posted_;
  std::priority_queue<Event> events_;
  Count event_count_ = 0;
  Count unended_ = 0;
  double now_ = 0;
};

}  // namespace

std::vector<double> simulate(const Cluster& cluster, const std::vector<RankWork>& ranks) {
  return Simulation(cluster, ranks).run();
}

}  // namespace cholfact::bench
