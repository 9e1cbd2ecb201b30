#pragma once

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

// What mpirun, srun and the like leave in the environment. Asking MPI would take a third of a
// second.
namespace cholfact::cli {

/// The value of the first of these variables that is set, or -1.
inline long first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* const value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return -1;
}

/// -1 unless a launcher offers this process a place in an MPI job.
inline long launched_rank() {
  return first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
}

/// How many processes were started together with this one, as far as that shows. It may be -1.
inline long launched_processes() {
  const long size = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  return launched_rank() > 0 ? std::max(size, launched_rank() + 1) : size;
}

}  // namespace cholfact::cli
