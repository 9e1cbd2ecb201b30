// Measures the rates of cluster_model.py, for one rank while all of the ranks do the same.

#include <nlohmann/json.hpp>

#include "dense_calls.hpp"
#include "exit_status.hpp"
#include "mpi_session.hpp"

namespace cholfact::bench {
namespace {

/// A matrix of this order is far larger than a core's cache.
constexpr Index order = 4096;
constexpr double entries = 1.0 * order * order;

/// The time of one of these runs, once all ranks have finished theirs.
template <class Work>
double seconds_on_all(int runs, const Work& work) {
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = cli::seconds_of([&] {
    for (int run = 0; run < runs; ++run) work();
    MPI_Barrier(MPI_COMM_WORLD);
  });
  return seconds / runs;
}

nlohmann::json measure(const cli::MpiSession& session, Index block_size) {
  ThreadTeam team(std::max(1, available_cores() / session.size()));
  const Context context = open_context(Count{512} << 20, &team);
  accel_context* const gpu = context.get();
  const Matrix t(order, block_size);
  const Matrix u(order, order);
  const Matrix other(order, order);
  const auto update = [&](Index size) {
    const accel_matrix rows = matrix_of(t.view().row_block({0, size}));
    const accel_matrix corner = matrix_of(u.view().block({0, size}, {0, size}));
    must(accel_gemm(gpu, &rows, &rows, &corner, 0));
  };
  const auto touch_u = [&] {
    update(1);
    u.await(context);
  };
  const auto exchange = [&] {
    const int next = (session.rank() + 1) % session.size();
    const int previous = (session.rank() + session.size() - 1) % session.size();
    MPI_Sendrecv(u.whole.data, 1, MPI_DOUBLE, next, 0, other.whole.data, 1, MPI_DOUBLE, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  must(accel_flag(gpu, &t.whole, 0));
  must(accel_flag(gpu, &u.whole, ACCEL_OUTPUT));

  nlohmann::json rates;
  rates["round_trip"] = seconds_on_all(100, touch_u);
  constexpr int updates = 100;
  rates["flops"] = 2 * entries * block_size * updates / seconds_on_all(1, [&] {
                     for (int call = 0; call < updates; ++call) update(order);
                     u.await(context);
                   });
  rates["download"] = entries / seconds_on_all(5, [&] {
                        update(1);
                        must(accel_flush(gpu, &u.whole, 0));
                      });
  rates["upload"] = entries / seconds_on_all(5, [&] {
                      must(accel_unflag(gpu, &u.whole, ACCEL_DISCARD));
                      must(accel_flag(gpu, &u.whole, ACCEL_OUTPUT));
                      touch_u();
                    });
  rates["copy"] =
      entries / seconds_on_all(5, [&] {
        team.for_each_piece({0, order}, 16, [&](Range columns) {
          copy(u.view().block({0, order}, columns), other.view().block({0, order}, columns));
        });
      });
  // Within a node, the receiver's threads copy the messages.
  rates["network"] = rates["copy"];
  rates["latency"] = seconds_on_all(100, exchange);
  for (const Matrix* flagged : {&t, &u}) must(accel_unflag(gpu, &flagged->whole, ACCEL_DISCARD));
  return rates;
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  const cli::MpiSession session;
  return cli::run_program(argv[0], [&] {
    if (argc != 2) {
      std::cerr << "Usage: " << argv[0] << " BLOCK_SIZE\n";
      return cli::ExitStatus::usage;
    }
    std::cout << bench::measure(session, std::stoi(argv[1])) << '\n';
    return cli::ExitStatus::success;
  });
}
