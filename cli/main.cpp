#include <filesystem>
#include <iostream>
#include <string>

#include "arguments.hpp"
#include "cholfact/cholfact.hpp"
#include "process.hpp"
#include "report.hpp"
#include "stopwatch.hpp"
#include "team.hpp"

namespace cholfact::cli {
namespace {

struct Inputs {
  SymmetricMatrix a;
  /// Has no columns unless the user gave right-hand sides.
  DenseMatrix b;
  Options options;
};

/// Ranks choose their GPUs later, and a header is believed only if the file is long enough for it.
bool may_start_gpu(const Arguments& arguments, Count entries) {
  std::error_code unknown;
  const auto bytes = static_cast<Count>(std::filesystem::file_size(arguments.matrix, unknown));
  return !launched_as_rank() && arguments.plan_ranks == 0 && !unknown && bytes >= entries;
}

Inputs read_inputs(const Arguments& arguments, std::future<void>& gpu_starting) {
  const ReadOptions reading{
      .allow_pattern = arguments.analyse_only,
      .mirror = arguments.mirror,
      .warn = [](const std::string& text) { std::cerr << "cholfact: warning: " << text << '\n'; },
      .threads = arguments.solver.threads,
      .on_size =
          [&](Index n, Count entries) {
            if (may_start_gpu(arguments, entries))
              gpu_starting = start_gpu(n, entries, arguments.solver);
          }};
  Inputs inputs{read_matrix(arguments.matrix, reading), {}, arguments.solver};
  if (!arguments.rhs.empty()) inputs.b = read_vectors(arguments.rhs, inputs.a.n, reading.threads);
  if (!arguments.permutation.empty()) {
    inputs.options.ordering = Ordering::given;
    inputs.options.permutation = read_permutation(arguments.permutation, inputs.a.n);
  }
  return inputs;
}

/// The memory of A, b and x.
Count input_bytes(const Inputs& inputs) {
  const Count vectors = 2 * Count{std::max(inputs.b.columns, 1)};
  return std::ssize(inputs.a.rows) * Count{sizeof(Index) + sizeof(Scalar)} +
         inputs.a.n * (Count{sizeof(Count)} + vectors * Count{sizeof(Scalar)});
}

/// Returns x. The clock is the leader's, and no rank leaves a call before all have done their work.
DenseMatrix factor_and_solve(Team& team, Inputs& inputs, int repeat, Report& report) {
  const SymmetricMatrix& a = inputs.a;
  DenseMatrix& b = inputs.b;
  DenseMatrix x;
  std::vector<double> refactors;
  std::vector<double> solves;
  team.on_leader([&] {
    if (b.columns == 0) b = multiply(a, {a.n, 1, std::vector<Scalar>(a.n, 1)});
    x = b;
  });
  const auto factor = [&] { team.factorize(a.values); };
  const auto solve = [&] { team.solve(b.values, x.values); };

  report.seconds.factor = seconds_of(factor);
  report.seconds.solve = seconds_of(solve);
  for (int round = 0; round < repeat; ++round) {
    const double factor_seconds = seconds_of(factor);
    const double solve_seconds = seconds_of(solve);
    team.on_leader([&] {
      refactors.push_back(factor_seconds);
      solves.push_back(solve_seconds);
    });
  }
  team.on_leader([&] {
    if (repeat > 0) {
      report.seconds.refactor = median(refactors);
      report.seconds.solve = median(solves);
    }
    report.logdet = team.logdet();
    report.backward_error = backward_error(a, x, b);
  });
  return x;
}

void print(Report& report, const Inputs& inputs, bool json) {
  report.n = inputs.a.n;
  report.nnz_a = std::ssize(inputs.a.rows);
  report.ranks.front().predicted_bytes += input_bytes(inputs);
  if (report.is_plan) report.peak_bytes = peak_bytes();
  for (const Report::Rank& rank : report.ranks) {
    report.peak_bytes = std::max(report.peak_bytes, rank.peak_bytes.value_or(0));
  }
  std::cout << (json ? to_json(report) : to_text(report));
}

void run(Team& team, const Arguments& arguments) {
  Report report;
  report.is_plan = arguments.plan_ranks > 0;
  report.is_profiled = arguments.solver.profile;
  std::future<void> gpu_starting;
  std::optional<Inputs> inputs;
  report.seconds.read = seconds_of([&] {
    team.together([&] {
      inputs =
          team.leads() ? read_inputs(arguments, gpu_starting) : Inputs{{}, {}, arguments.solver};
    });
  });

  report.seconds.analyse = seconds_of([&] {
    if (report.is_plan) {
      team.on_leader([&] { plan_ranks(inputs->a, arguments.plan_ranks, inputs->options, report); });
    } else {
      team.analyse(inputs->a, std::move(inputs->options));
    }
  });
  if (!arguments.analyse_only) {
    const DenseMatrix x = factor_and_solve(team, *inputs, arguments.repeat, report);
    if (!arguments.output.empty()) team.on_leader([&] { write_vectors(arguments.output, x); });
  }
  if (!report.is_plan) team.describe(report);
  team.on_leader([&] { print(report, *inputs, arguments.json); });
}

}  // namespace
}  // namespace cholfact::cli

int main(int argc, char** argv) {
  using namespace cholfact::cli;
  // It outlives the message of a failure.
  std::unique_ptr<Team> team;
  return run_program("cholfact", [&] {
    team = launched_as_rank() ? join_ranks() : work_alone();
    std::variant<Arguments, ExitStatus> parsed;
    std::size_t own_job = 0;
    team->together([&] {
      parsed = parse_arguments(argc, argv);
      own_job = fingerprint(parsed);
    });
    if (!team->all_have(own_job)) {
      std::cerr
          << "cholfact: the ranks solve one system together, so they need the same arguments\n";
      return ExitStatus::usage;
    }
    if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
    run(*team, std::get<Arguments>(parsed));
    return ExitStatus::success;
  });
}
