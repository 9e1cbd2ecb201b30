// Prints the time and the flops of analysing a changed pattern again, beside those from scratch.

#include <nlohmann/json.hpp>

#include "changes.hpp"
#include "cholfact/solver.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

void measure(const char* change, const Solver& original, const SymmetricMatrix& a,
             const Options& options) {
  constexpr int repeat = 3;
  std::vector<double> again;
  std::vector<double> afresh;
  double flops = 0;
  for (int round = 0; round < repeat; ++round) {
    Solver revised(options);
    revised.share_analysis(original);
    again.push_back(cli::seconds_of([&] { revised.reanalyse(a); }));
    flops = static_cast<double>(std::exchange(revised, Solver()).statistics().flops);
    Solver fresh(options);
    afresh.push_back(cli::seconds_of([&] { fresh.analyse(a); }));
    flops /= static_cast<double>(fresh.statistics().flops);
  }
  const nlohmann::ordered_json row{{"change", change},
                                   {"again_ms", 1e3 * cli::median(again)},
                                   {"afresh_ms", 1e3 * cli::median(afresh)},
                                   {"flops_ratio", flops}};
  std::cout << row << '\n';
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc != 2) {
      std::cerr << "Usage: " << argv[0] << " SPEC\n";
      return cli::ExitStatus::usage;
    }
    const SymmetricMatrix a = matrices::generate(argv[1]);
    const Options options;
    Solver original(options);
    original.analyse(a);
    // This row lies in the top separator, where a change does the most harm.
    const Index centre = original.permutation().at(a.n - 1 - a.n / 4000);
    constexpr double share = 0.01;
    bench::measure("contact", original, matrices::with_contact(a, centre, share), options);
    bench::measure("remeshing", original, matrices::remeshed(a, centre, share), options);
    return cli::ExitStatus::success;
  });
}
