#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

#include "cholfact/types.hpp"

namespace cholfact::cli {

/// The most memory that this process has had resident. getrusage would count its parent's too.
inline Count peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    Count kibibytes = 0;
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  return 0;
}

/// Whether mpirun, srun or the like started this process. Asking MPI would take a third of a
/// second.
inline bool launched_as_rank() {
  return std::getenv("OMPI_COMM_WORLD_RANK") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

}  // namespace cholfact::cli
