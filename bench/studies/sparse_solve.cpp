// Times a sparse solve beside a dense one.

#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "cholfact/cholfact.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

using Row = nlohmann::ordered_json;

/// The dense solve goes by parts, which all fit in memory.
Row time_sparse(const Solver& solver, Index n, int repeat) {
  constexpr Index count = 1000;
  constexpr Index part = 125;
  std::mt19937 bits(1);
  SparseMatrix b{n, count, std::vector<Count>(count + 1), std::vector<Index>(count),
                 std::vector<Scalar>(count, 1)};
  std::iota(b.column_start.begin(), b.column_start.end(), 0);
  std::vector<Index> wanted(count);
  for (auto* rows : {&b.entry_rows, &wanted})
    std::ranges::generate(*rows, [&] { return bits() % n; });
  DenseMatrix x;
  const double sparse = cli::median_ms(repeat, [&] { x = solver.solve_at(b, wanted); });
  std::vector<Scalar> some(Count{n} * part);
  double dense = 0;
  double difference = 0;
  for (Count first = 0; first < count; first += part) {
    std::ranges::fill(some, 0);
    for (Count j = 0; j < part; ++j) some[j * n + b.entry_rows[first + j]] = 1;
    dense += cli::median_ms(1, [&] { solver.solve(some, some); });
    for (Count k = 0; k < Count{count} * part; ++k)
      difference = std::max(difference, std::abs(x.values[first * count + k] -
                                                 some[k / count * n + wanted[k % count]]));
  }
  return {{"sparse_ms", sparse}, {"dense_ms", dense}, {"difference", difference}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc != 4 || std::stoi(argv[3]) < 1) {
      std::cerr << "Usage: " << argv[0] << " SPEC cpu|gpu REPEAT\n";
      return cli::ExitStatus::usage;
    }
    const SymmetricMatrix a = matrices::generate(argv[1]);
    Options options;
    options.accel = std::string_view(argv[2]) == "gpu" ? Accel::on : Accel::off;
    Solver solver(options);
    solver.analyse(a);
    solver.factorize(a.values);
    const int repeat = std::stoi(argv[3]);
    std::cout << bench::time_sparse(solver, a.n, repeat) << '\n';
    return cli::ExitStatus::success;
  });
}
