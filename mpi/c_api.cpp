#include "api/c_handle.hpp"
#include "cholfact/mpi.h"
#include "rank_solver.hpp"

using namespace cholfact;

cholfact_status cholfact_mpi_create(MPI_Comm communicator, const cholfact_options* options,
                                    cholfact_solver** solver) {
  if (solver != nullptr) *solver = nullptr;
  return c::guarded(0, [&] {
    std::unique_ptr<cholfact_solver> handle;
    auto core = mpi::RankSolver::make(communicator, [&] {
      handle = std::make_unique<cholfact_solver>();
      return c::begin_creation(options, solver);
    });
    handle->core = std::move(core);
    *solver = handle.release();
  });
}

cholfact_status cholfact_mpi_create_f(MPI_Fint communicator, const cholfact_options* options,
                                      cholfact_solver** solver) {
  // MPI would abort the program if it were asked to convert before it has started.
  return cholfact_mpi_create(mpi::is_running() ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL,
                             options, solver);
}
