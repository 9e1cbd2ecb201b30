#pragma once

#include <array>
#include <string>

#include "cholfact/solver.hpp"

// Each test program that runs solver_test.cpp says here what it is linked with.
namespace cholfact::test {

/// Accel::off for the CPU, and Accel::on for anything behind accel.h.
Accel back_end();

/// Why the back end cannot run on this machine; empty if it can.
std::string why_unavailable();

/// Resident subtrees, streamed ones, the dense routines alone, and those without U-caching. The
/// second has `scarce_memory`.
inline std::array<Options, 4> ways_to_use_a_gpu(const Options& options, Count scarce_memory) {
  std::array<Options, 4> ways{options, options, options, options};
  ways[1].accel_memory = scarce_memory;
  ways[2].accel_mode = ways[3].accel_mode = AccelMode::offload;
  ways[3].u_cache = false;
  return ways;
}

}  // namespace cholfact::test
