// Prints what analysis and factorization together take on small grids and bands, beside CHOLMOD.
// Both have one thread, and a fresh solver for each run.

#include <cmath>
#include <nlohmann/json.hpp>

#include "../cholmod_support.hpp"
#include "cholfact/solver.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

SymmetricMatrix band(Index n, Index width) {
  SymmetricMatrix a{n, {0}, {}, {}};
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i <= std::min(j + width, n - 1); ++i) {
      a.rows.push_back(i);
      a.values.push_back(i == j ? 2 * width + 1 : -1);
    }
    a.column_start.push_back(std::ssize(a.rows));
  }
  return a;
}

SymmetricMatrix grid(Index n, int dimensions) {
  const auto side = std::lround(std::pow(n, 1.0 / dimensions));
  return matrices::generate("laplace" + std::to_string(dimensions) + "d:" + std::to_string(side));
}

void measure(const char* shape, const SymmetricMatrix& a) {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (Index rows = 0; rows < 50'000 || ours.size() < 3; rows += a.n) {
    ours.push_back(cli::seconds_of([&] {
      Solver solver({.threads = 1, .permutation = {}, .accel = Accel::off});
      solver.analyse(a);
      solver.factorize(a.values);
    }));
    theirs.push_back(cli::seconds_of([&] {
      Cholmod cholmod;
      cholmod.analyse(a);
      cholmod.factor(a);
    }));
  }
  const nlohmann::ordered_json row{{"shape", shape},
                                   {"n", a.n},
                                   {"cholfact_ms", 1e3 * cli::median(ours)},
                                   {"cholmod_ms", 1e3 * cli::median(theirs)}};
  std::cout << row << '\n';
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc != 2 || std::stoi(argv[1]) < 1) {
      std::cerr << "Usage: " << argv[0] << " ROWS\n";
      return cli::ExitStatus::usage;
    }
    const Index n = std::stoi(argv[1]);
    bench::measure("grid 2D", bench::grid(n, 2));
    bench::measure("grid 3D", bench::grid(n, 3));
    bench::measure("band 1", bench::band(n, 1));
    bench::measure("band 5", bench::band(n, 5));
    bench::measure("band 50", bench::band(n, 50));
    return cli::ExitStatus::success;
  });
}
