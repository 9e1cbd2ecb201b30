#include "cholfact/error.hpp"
#include "team.hpp"

namespace cholfact::cli {

// Every copy would otherwise solve the whole problem, and all would write the same output.
std::unique_ptr<Team> join_ranks() {
  throw Error(ErrorKind::resource, "this build has no MPI; run it without mpirun");
}

void plan_ranks(const SymmetricMatrix& /*a*/, int /*ranks*/, const Options& /*options*/,
                Report& /*report*/) {
  throw Error(ErrorKind::resource, "this build has no MPI, which --plan-ranks needs");
}

}  // namespace cholfact::cli
