// Prints the time, memory and threads that each further solver of one pattern takes: with an
// analysis of its own, or with the first one's.

#include <nlohmann/json.hpp>

#include "cholfact/solver.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "stopwatch.hpp"
#include "support/cgroups.hpp"

namespace cholfact::bench {
namespace {

/// In KiB for a size.
Count status_of_process(const char* key) {
  return number_in("/proc/self/status", key).value_or(0);
}

nlohmann::ordered_json measure(const SymmetricMatrix& a, int count, Accel accel, bool shares) {
  const Options options{.permutation = {}, .accel = accel};
  std::vector<Solver> solvers;
  solvers.emplace_back(options).analyse(a);
  solvers.front().factorize(a.values);
  const Count threads_with_one = status_of_process("Threads");
  const Count host_with_one = status_of_process("VmRSS");
  const Count gpu_with_one = solvers.front().statistics().accel.device_bytes;

  const double seconds = cli::seconds_of([&] {
    while (std::ssize(solvers) < count) {
      Solver& solver = solvers.emplace_back(options);
      shares ? solver.share_analysis(solvers.front()) : solver.analyse(a);
    }
  });
  const Count host_analysed = status_of_process("VmRSS");
  for (Solver& solver : solvers) solver.factorize(a.values);
  // Solvers that share an analysis report the GPU memory of them all.
  const Count gpu = solvers.back().statistics().accel.device_bytes * (shares ? 1 : count);
  const int further = count - 1;
  return {{"shares", shares},
          {"analyse_seconds", seconds / further},
          {"analysed_host_kib", (host_analysed - host_with_one) / further},
          {"factored_host_kib", (status_of_process("VmRSS") - host_with_one) / further},
          {"gpu_kib", (gpu - gpu_with_one) / further >> 10},
          {"threads_with_one", threads_with_one},
          {"threads_with_all", status_of_process("Threads")}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() != 4 || std::stoi(words[1]) < 2 || (words[2] != "cpu" && words[2] != "gpu") ||
        (words[3] != "own" && words[3] != "shared")) {
      std::cerr << "Usage: " << argv[0] << " SPEC SOLVERS cpu|gpu own|shared\n";
      return cli::ExitStatus::usage;
    }
    std::cout << bench::measure(matrices::generate(words[0]), std::stoi(words[1]),
                                words[2] == "gpu" ? Accel::on : Accel::off, words[3] == "shared")
              << '\n';
    return cli::ExitStatus::success;
  });
}
