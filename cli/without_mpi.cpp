#include <cstdlib>
#include <string_view>

#include "cholfact/error.hpp"
#include "team.hpp"

namespace cholfact::cli {

std::unique_ptr<Team> join_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const size = std::getenv(name);
    if (size == nullptr) continue;
    if (std::string_view(size) == "1") return work_alone();
    break;
  }
  // Every copy would otherwise solve the whole problem, and all would write the same output.
  throw Error(ErrorKind::resource, "this build has no MPI; run it without mpirun");
}

void plan_ranks(const SymmetricMatrix& /*a*/, int /*ranks*/, const Options& /*options*/,
                Report& /*report*/) {
  throw Error(ErrorKind::resource, "this build has no MPI, which --plan-ranks needs");
}

}  // namespace cholfact::cli
