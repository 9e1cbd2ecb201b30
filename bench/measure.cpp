// Times one contender on one generated matrix, and prints a JSON object for suite.py.

#include <iostream>
#include <nlohmann/json.hpp>

#include "contender.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "process.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

nlohmann::json measure(Contender& contender, const std::string& spec, int repeat) {
  SymmetricMatrix a;
  contender.on_leader([&] { a = matrices::generate(spec); });
  const DenseMatrix b = multiply(a, {a.n, 1, std::vector<Scalar>(a.n, 1)});
  const auto seconds_of = [&](const auto& work) {
    contender.synchronize();
    return cli::seconds_of([&] {
      work();
      contender.synchronize();
    });
  };

  nlohmann::json seconds;
  seconds["analyse"] = seconds_of([&] { contender.analyse(a); });
  std::vector<double> factors;
  std::vector<double> solves;
  std::vector<DenseMatrix> solutions(1 + repeat, b);
  for (DenseMatrix& x : solutions) {
    factors.push_back(seconds_of([&] { contender.factor(a); }));
    solves.push_back(seconds_of([&] { contender.solve(b, x); }));
  }
  const Count peak_bytes = contender.largest(cli::peak_bytes());
  seconds["factor"] = factors.front();
  seconds["refactor"] = cli::median({factors.begin() + 1, factors.end()});
  seconds["solve"] = cli::median({solves.begin() + 1, solves.end()});

  // Checked afterwards, so that no processor idles between the timed calls.
  std::vector<double> errors;
  bool same_bits = true;
  for (const DenseMatrix& x : solutions) {
    const bool repeated = !errors.empty() && x.values == solutions.front().values;
    same_bits = same_bits && (repeated || errors.empty());
    errors.push_back(repeated ? errors.front() : backward_error(a, x, b));
  }
  return {{"about", contender.describe()}, {"n", a.n},
          {"nnz_l", contender.nnz_l()},    {"backward_errors", errors},
          {"same_bits", same_bits},        {"seconds", seconds},
          {"peak_bytes", peak_bytes}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using cholfact::cli::ExitStatus;
  // It outlives the message of a failure, since ending it waits for the other ranks.
  std::unique_ptr<cholfact::bench::Contender> contender;
  return cholfact::cli::run_program(argv[0], [&] {
    if (argc != 3 || std::stoi(argv[2]) < 1) {
      std::cerr << "Usage: " << argv[0] << " SPEC REPEAT\n";
      return ExitStatus::usage;
    }
    contender = cholfact::bench::make_contender();
    std::cout << cholfact::bench::measure(*contender, argv[1], std::stoi(argv[2])) << '\n';
    return ExitStatus::success;
  });
}
