// Times one contender on one generated matrix, and prints a JSON object for suite.py.

#include <iostream>
#include <nlohmann/json.hpp>

#include "contender.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

nlohmann::json measure(const std::string& spec, int repeat) {
  const SymmetricMatrix a = matrices::generate(spec);
  const DenseMatrix b = multiply(a, {a.n, 1, std::vector<Scalar>(a.n, 1)});
  const std::unique_ptr<Contender> contender = make_contender();

  nlohmann::json seconds;
  seconds["analyse"] = cli::seconds_of([&] { contender->analyse(a); });
  std::vector<double> factors;
  std::vector<double> solves;
  std::vector<DenseMatrix> solutions(1 + repeat, b);
  for (DenseMatrix& x : solutions) {
    factors.push_back(cli::seconds_of([&] { contender->factor(a); }));
    solves.push_back(cli::seconds_of([&] { contender->solve(b, x); }));
  }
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
  return {{"about", contender->describe()}, {"n", a.n},
          {"nnz_l", contender->nnz_l()},    {"backward_errors", errors},
          {"same_bits", same_bits},         {"seconds", seconds}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using cholfact::cli::ExitStatus;
  return cholfact::cli::run_program(argv[0], [&] {
    if (argc != 3 || std::stoi(argv[2]) < 1) {
      std::cerr << "Usage: " << argv[0] << " SPEC REPEAT\n";
      return ExitStatus::usage;
    }
    std::cout << cholfact::bench::measure(argv[1], std::stoi(argv[2])) << '\n';
    return ExitStatus::success;
  });
}
