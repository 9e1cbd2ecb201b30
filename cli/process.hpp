#pragma once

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

}  // namespace cholfact::cli
