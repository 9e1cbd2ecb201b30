// Times a refactorization and a solve in double and in mixed precision, with one analysis each. For
// a GPU, the values and the vectors lie there.

#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>

#include "cholfact/cholfact.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "gpu/gpu_memory.hpp"
#include "gpu/queue.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

/// A copy of an array, where the solver works.
class Placed {
 public:
  Placed(std::vector<Scalar> given, std::optional<Connection>& gpu)
      : on_host_(std::move(given)), vectors_{on_host_.data(), static_cast<Index>(on_host_.size())} {
    if (!gpu) return;
    on_gpu_ = allocate_on_gpu(*gpu, vectors_.rows);
    const Vectors there{on_gpu_.get(), vectors_.rows, 1, vectors_.rows, Memory::gpu};
    copy_vectors(std::exchange(vectors_, there), there);
  }

  [[nodiscard]] Vectors vectors() const { return vectors_; }
  [[nodiscard]] DenseMatrix fetch() const {
    DenseMatrix result{vectors_.rows, 1, on_host_};
    copy_vectors(vectors_, {result.values.data(), result.rows});
    return result;
  }

 private:
  std::vector<Scalar> on_host_;
  GpuBuffer<Scalar> on_gpu_;
  Vectors vectors_;
};

nlohmann::ordered_json time_precision(const SymmetricMatrix& a, const Options& options,
                                      int repeat) {
  std::optional<Connection> gpu;
  if (options.accel == Accel::on) gpu.emplace(Connection::Settings());
  std::mt19937 bits(1);
  DenseMatrix known{a.n, 1, std::vector<Scalar>(a.n)};
  std::ranges::generate(known.values,
                        [&] { return std::uniform_real_distribution(-1.0, 1.0)(bits); });
  const Placed values(a.values, gpu);
  const Placed b(multiply(a, known).values, gpu);
  const Placed x(known.values, gpu);
  Solver solver(options);
  solver.analyse(a);
  std::vector<double> factors;
  std::vector<double> solves;
  for (int round = 0; round <= repeat; ++round) {
    const double factor = cli::seconds_of([&] {
      solver.factorize({values.vectors().data, a.values.size()}, 0, values.vectors().memory);
    });
    const double solve =
        cli::seconds_of([&] { solver.solve(System::a, b.vectors(), x.vectors()); });
    if (round == 0 && repeat > 0) continue;
    factors.push_back(factor);
    solves.push_back(solve);
  }
  const Statistics statistics = solver.statistics();
  return {{"precision", statistics.precision == Precision::mixed ? "mixed" : "double"},
          {"refactor_ms", 1e3 * cli::median(factors)},
          {"solve_ms", 1e3 * cli::median(solves)},
          {"mebibytes", (gpu ? statistics.accel.device_bytes : statistics.predicted_bytes) >> 20},
          {"backward_error", backward_error(a, x.fetch(), b.fetch())}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc != 4 || std::stoi(argv[3]) < 0) {
      std::cerr << "Usage: " << argv[0] << " SPEC cpu|gpu REPEAT\n";
      return cli::ExitStatus::usage;
    }
    const SymmetricMatrix a = matrices::generate(argv[1]);
    for (const Precision precision : {Precision::double_only, Precision::mixed}) {
      const Options options{.accel = std::string_view(argv[2]) == "gpu" ? Accel::on : Accel::off,
                            .accuracy = 1e-14,
                            .precision = precision};
      std::cout << bench::time_precision(a, options, std::stoi(argv[3])) << '\n' << std::flush;
    }
    return cli::ExitStatus::success;
  });
}
