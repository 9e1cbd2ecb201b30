#include "cholfact/error.hpp"
#include "launcher.hpp"
#include "team.hpp"

namespace cholfact::cli {

std::unique_ptr<Team> join_ranks() {
  if (launched_processes() == 1) return work_alone();
  throw Error(ErrorKind::resource,
              "this build has no MPI; run it without mpirun, or with --no-mpi");
}

void plan_ranks(const SymmetricMatrix& /*a*/, int /*ranks*/, const Options& /*options*/,
                Report& /*report*/) {
  throw Error(ErrorKind::resource, "this build has no MPI, which --plan-ranks needs");
}

}  // namespace cholfact::cli
