// Simulates a refactorization on clusters of GPUs, from values in the GPU memory of rank 0. A
// cluster is a JSON object, as simulation.py writes it.

#include <nlohmann/json.hpp>

#include "analysis/analysis.hpp"
#include "analysis/symbolic/amalgamation.hpp"
#include "api/device_policy.hpp"
#include "cluster.hpp"
#include "exit_status.hpp"
#include "gpu/resident_plan.hpp"
#include "kernel_times.hpp"
#include "parts/divide.hpp"
#include "problem.hpp"

namespace cholfact::bench {
namespace {

using Json = nlohmann::ordered_json;
using mpi::Phase;

Json simulate_ranks(const std::vector<mpi::RankPart>& parts, Index block_size,
                    const Cluster& cluster, KernelTimes& times) {
  const auto sizes =
      mpi::MessageSizes::for_blocks(block_size, mpi::Communicator::default_longest_message);
  std::vector<mpi::RankPlan> plans;
  plans.reserve(parts.size());
  for (const mpi::RankPart& part : parts) plans.emplace_back(part, plans.size(), sizes);

  std::vector<double> ends(parts.size());
  double busy = 0;
  double longest_subtrees = 0;
  Count most_bytes = 0;
  for (const Phase phase : {Phase::values, Phase::fronts}) {
    std::vector<mpi::Schedule> schedules(parts.size());
    std::vector<RankWork> work(parts.size());
    for (const mpi::RankPlan& plan : plans) {
      RankWork& own = work[plan.rank];
      schedules[plan.rank] = plan.schedule(phase, 1, [](Index) { return mpi::Arithmetic::device; });
      own.schedule = &schedules[plan.rank];
      own.arrival = ends[plan.rank];
      if (phase == Phase::fronts) {
        own.first_seconds = times.seconds_of(plan.part.subforest.tree);
        most_bytes = std::max(most_bytes, own.schedule->totals.bytes_sent);
      }
      longest_subtrees = std::max(longest_subtrees, own.first_seconds);
      busy += own.first_seconds;
      for (const mpi::Task& task : own.schedule->tasks)
        busy += own.seconds.emplace_back(times.seconds_of(plan, task));
    }
    ends = simulate(cluster, work);
  }
  return {{"seconds", std::ranges::max(ends)},
          {"busy_seconds", busy * cluster.ranks_per_gpu / static_cast<double>(parts.size())},
          {"subtree_seconds", longest_subtrees},
          {"most_bytes_sent", most_bytes}};
}

Json study(const Problem& problem, const AssemblyTree& tree, const Json& setting,
           KernelTimes& times) {
  const int ranks = setting.at("ranks");
  if (ranks == 1) return {{"seconds", times.seconds_of(tree)}};
  Options options;
  options.block_size = setting.at("block_size");
  const Index block_size = block_size_for(options, ranks, true);
  const Cluster cluster{setting.at("ranks_per_gpu"), setting.at("gpus_per_node"),
                        setting.at("node_rate"),     setting.at("network_rate"),
                        setting.at("latency"),       setting.at("turn_seconds")};
  return simulate_ranks(
      mpi::divide(problem.a, tree, ranks, {block_size, mpi::sharing_costs_with_gpus}), block_size,
      cluster, times);
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc < 5) {
      std::cerr << "Usage: " << argv[0] << " MATRIX ORDERING TIMES CLUSTER...\n";
      return cli::ExitStatus::usage;
    }
    bench::KernelTimes times(argv[3]);
    const bench::Problem problem = bench::load_problem(argv[1], argv[2]);
    const auto for_gpu = [](const Elimination& elimination, Workers& workers) {
      return find_supernodes(elimination, gpu_costs, workers);
    };
    AnalysisRun run(problem.options);
    const Analysis analysis = analyse_pattern(problem.a, problem.options, run, {for_gpu});
    for (int i = 4; i < argc; ++i) {
      bench::Json row = bench::study(problem, analysis.tree, bench::Json::parse(argv[i]), times);
      row["guessed_shapes"] = times.guesses();
      times.save();
      std::cout << row << std::endl;
    }
    return cli::ExitStatus::success;
  });
}
