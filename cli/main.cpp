#include <fstream>
#include <iostream>
#include <string>

#include "arguments.hpp"
#include "cholfact/cholfact.hpp"
#include "report.hpp"
#include "stopwatch.hpp"

namespace cholfact::cli {
namespace {

struct Inputs {
  SymmetricMatrix a;
  /// Has no columns unless the user gave right-hand sides.
  DenseMatrix b;
  Options options;
};

Inputs read_inputs(const Arguments& arguments) {
  const ReadOptions reading{
      .allow_pattern = arguments.analyse_only,
      .mirror = arguments.mirror,
      .warn = [](const std::string& text) { std::cerr << "cholfact: warning: " << text << '\n'; }};
  Inputs inputs{read_matrix(arguments.matrix, reading), {}, arguments.solver};
  if (!arguments.rhs.empty()) inputs.b = read_vectors(arguments.rhs, inputs.a.n);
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

/// The most memory that this program has had resident. getrusage would count its parent's too.
Count peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    Count kibibytes = 0;
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  return 0;
}

DenseMatrix factor_and_solve(Solver& solver, Inputs& inputs, int repeat, Report& report) {
  const SymmetricMatrix& a = inputs.a;
  DenseMatrix& b = inputs.b;
  if (b.columns == 0) b = multiply(a, {a.n, 1, std::vector<Scalar>(a.n, 1)});
  DenseMatrix x = b;
  const auto factor = [&] { solver.factorize(a.values); };
  const auto solve = [&] { solver.solve(b.values, x.values); };

  report.seconds.factor = seconds_of(factor);
  report.seconds.solve = seconds_of(solve);
  if (repeat > 0) {
    std::vector<double> refactors;
    std::vector<double> solves;
    for (int round = 0; round < repeat; ++round) {
      refactors.push_back(seconds_of(factor));
      solves.push_back(seconds_of(solve));
    }
    report.seconds.refactor = median(refactors);
    report.seconds.solve = median(solves);
  }
  report.logdet = solver.logdet();
  report.backward_error = backward_error(a, x, b);
  return x;
}

void run(const Arguments& arguments) {
  Report report;
  Inputs inputs;
  report.seconds.read = seconds_of([&] { inputs = read_inputs(arguments); });
  report.n = inputs.a.n;
  report.nnz_a = std::ssize(inputs.a.rows);

  Solver solver(std::move(inputs.options));
  report.seconds.analyse = seconds_of([&] { solver.analyse(inputs.a); });
  if (!arguments.analyse_only) {
    const DenseMatrix x = factor_and_solve(solver, inputs, arguments.repeat, report);
    if (!arguments.output.empty()) write_vectors(arguments.output, x);
  }
  report.statistics = solver.statistics();
  report.predicted_bytes = report.statistics.predicted_bytes + input_bytes(inputs);
  report.peak_bytes = peak_bytes();
  std::cout << (arguments.json ? to_json(report) : to_text(report));
}

}  // namespace
}  // namespace cholfact::cli

int main(int argc, char** argv) {
  using namespace cholfact::cli;
  return run_program("cholfact", [&] {
    const auto parsed = parse_arguments(argc, argv);
    if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
    run(std::get<Arguments>(parsed));
    return ExitStatus::success;
  });
}
