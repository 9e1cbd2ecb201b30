// Refactors one matrix under mpirun with each of several settings. A setting is a JSON object, as
// study.py's Setting writes it.

#include <map>
#include <nlohmann/json.hpp>

#include "cholfact/mpi.hpp"
#include "exit_status.hpp"
#include "gpu/queue.hpp"
#include "mpi_session.hpp"
#include "problem.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

using Json = nlohmann::ordered_json;

Options options_for(const Json& setting, Options options) {
  options.accel = setting.at("gpu") ? Accel::on : Accel::off;
  options.accel_mode = setting.at("offload") ? AccelMode::offload : AccelMode::automatic;
  options.u_cache = setting.at("u_cache");
  options.accel_memory = setting.at("memory");
  options.block_size = setting.at("block_size");
  const std::map<std::string, Transport> transports{{"auto", Transport::automatic},
                                                    {"mpi", Transport::mpi},
                                                    {"ipc", Transport::ipc},
                                                    {"pinned", Transport::pinned}};
  options.transport = transports.at(setting.at("transport"));
  return options;
}

/// The largest rank's flops over the mean.
double imbalance(const mpi::Solver& solver, int ranks) {
  double most = solver.load().flops;
  double total = most;
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return total > 0 ? most * ranks / total : 1;
}

double imbalance(const Solver& /*solver*/, int /*ranks*/) {
  return 1;
}

/// A's values in GPU memory.
struct GpuValues {
  explicit GpuValues(std::span<const Scalar> values)
      : buffer(allocate_on_gpu(connection, std::ssize(values))) {
    transfer(connection, {values.data()}, {buffer.get()}, std::ssize(values));
  }

  Connection connection{{}};
  GpuBuffer<Scalar> buffer;
};

template <class AnySolver>
Json measure(AnySolver solver, const SymmetricMatrix& a, const Json& setting, int ranks) {
  solver.analyse(a);
  std::optional<GpuValues> on_gpu;
  if (setting.at("values_on_gpu") && a.n > 0) on_gpu.emplace(a.values);
  const auto timed = [](const auto& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    return cli::seconds_of(work);
  };
  const auto factor = [&] {
    on_gpu ? solver.factorize({on_gpu->buffer.get(), a.values.size()}, 0, Memory::gpu)
           : solver.factorize(a.values);
  };
  const double first = timed(factor);
  const AccelStatistics before = solver.statistics().accel;
  const int repeat = setting.at("repeat");
  std::vector<double> again(repeat);
  std::ranges::generate(again, [&] { return timed(factor); });
  const AccelStatistics after = solver.statistics().accel;

  const DenseMatrix b = multiply(a, {a.n, 1, std::vector<Scalar>(a.n, 1)});
  DenseMatrix x = b;
  std::vector<double> solves(repeat + 1);
  std::ranges::generate(solves, [&] { return timed([&] { solver.solve(b.values, x.values); }); });
  const AccelStatistics last = solver.statistics().accel;
  const auto each = [&](Count AccelStatistics::*total) {
    return (after.*total - before.*total) / repeat;
  };
  return {{"ranks", ranks},
          {"threads", solver.statistics().threads},
          {"flops", solver.statistics().flops},
          {"factor_seconds", first},
          {"refactor_seconds", cli::median(again)},
          {"solve_seconds", cli::median(solves)},
          {"total_link_bytes", last.bytes_to_device + last.bytes_from_device},
          {"transport", solver.statistics().transport},
          {"link_bytes",
           each(&AccelStatistics::bytes_to_device) + each(&AccelStatistics::bytes_from_device)},
          {"imbalance", imbalance(solver, ranks)},
          {"flop_share", after.flop_share},
          {"device_bytes", after.device_bytes},
          {"graph_launches", each(&AccelStatistics::graph_launches)},
          {"backward_error", backward_error(a, x, b)},
          {"device", after.device},
          {"reason", after.reason}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  const cli::MpiSession session;
  return cli::run_program(argv[0], [&] {
    if (argc < 4) {
      std::cerr << "Usage: " << argv[0] << " MATRIX ORDERING SETTING...\n";
      return cli::ExitStatus::usage;
    }
    bench::Problem problem;
    mpi::together(MPI_COMM_WORLD, [&] {
      if (session.rank() == 0) problem = bench::load_problem(argv[1], argv[2]);
    });
    for (int i = 3; i < argc; ++i) {
      const auto setting = bench::Json::parse(argv[i]);
      const Options options = bench::options_for(setting, problem.options);
      const int ranks = session.size();
      std::cout << (ranks == 1 ? bench::measure(Solver(options), problem.a, setting, ranks)
                               : bench::measure(mpi::Solver(MPI_COMM_WORLD, options), problem.a,
                                                setting, ranks))
                << std::endl;
    }
    return cli::ExitStatus::success;
  });
}
