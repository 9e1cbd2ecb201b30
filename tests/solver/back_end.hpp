#pragma once

#include <string>

#include "cholfact/solver.hpp"

// Each test program that runs solver_test.cpp says here what it is linked with.
namespace cholfact::test {

/// Accel::off for the CPU, and Accel::on for anything behind accel.h.
Accel back_end();

/// Why the back end cannot run on this machine; empty if it can.
std::string why_unavailable();

}  // namespace cholfact::test
