// Times the analysis of one matrix under mpirun, and measures the ranks' peaks of memory. One rank
// is a Solver with threads.

#include <nlohmann/json.hpp>

#include "cholfact/mpi.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "mpi_session.hpp"
#include "process.hpp"
#include "stopwatch.hpp"
#include "support/allocator.hpp"

namespace cholfact::bench {
namespace {

using Json = nlohmann::ordered_json;

/// Columns of a lower triangle are rows of the upper.
mpi::Rows some_rows(const SymmetricMatrix& a, Count begin, Count end) {
  const Count first = a.column_start[begin];
  const Count last = a.column_start[end];
  mpi::Rows rows{{a.column_start.begin() + begin, a.column_start.begin() + end + 1},
                 {a.rows.begin() + first, a.rows.begin() + last},
                 {a.values.begin() + first, a.values.begin() + last}};
  for (Count& start : rows.row_start) start -= first;
  return rows;
}

/// The generator's memory is given back, and the peak starts afresh.
mpi::Rows own_rows(const std::string& spec, bool is_spread, const cli::MpiSession& session) {
  mpi::Rows rows;
  if (is_spread || session.rank() == 0) {
    const SymmetricMatrix a = matrices::generate(spec);
    const Count holders = is_spread ? session.size() : 1;
    rows = some_rows(a, Count{a.n} * session.rank() / holders,
                     Count{a.n} * (session.rank() + 1) / holders);
  }
  return_freed_memory();
  std::ofstream("/proc/self/clear_refs") << 5;
  return rows;
}

std::vector<Count> peaks(const cli::MpiSession& session) {
  std::vector<Count> all(session.size());
  const Count own = cli::peak_bytes();
  MPI_Allgather(&own, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  return all;
}

template <class AnySolver>
Json measure(AnySolver solver, const mpi::Rows& rows, bool factors,
             const cli::MpiSession& session) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = cli::seconds_of([&] {
    solver.analyse(rows.row_start, rows.columns, {.compression = Compression::rows});
    MPI_Barrier(MPI_COMM_WORLD);
  });
  const Statistics statistics = solver.statistics();
  Json row{{"ranks", session.size()},
           {"threads", statistics.threads},
           {"flops", statistics.flops},
           {"seconds", seconds},
           {"analysis_peaks", peaks(session)}};
  for (const ProfileEntry& step : statistics.analysis_profile) row[step.work] = step.seconds;
  if (factors) {
    solver.factorize(rows.values);
    std::vector<Scalar> x(rows.row_start.size() - 1, 1);
    solver.solve(x, x);
    row["peaks"] = peaks(session);
  }
  return row;
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  const cli::MpiSession session;
  return cli::run_program(argv[0], [&] {
    if (argc != 4) {
      std::cerr << "Usage: " << argv[0] << " SPEC whole|spread analyse|solve\n";
      return cli::ExitStatus::usage;
    }
    mpi::Rows rows;
    mpi::together(MPI_COMM_WORLD, [&] {
      rows = bench::own_rows(argv[1], std::string_view(argv[2]) == "spread", session);
    });
    const bool factors = std::string_view(argv[3]) == "solve";
    std::cout << (session.size() == 1
                      ? bench::measure(Solver(), rows, factors, session)
                      : bench::measure(mpi::Solver(MPI_COMM_WORLD), rows, factors, session))
              << '\n';
    return cli::ExitStatus::success;
  });
}
