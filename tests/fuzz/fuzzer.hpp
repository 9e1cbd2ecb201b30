#pragma once

#include <string>

#include "cholfact/cholfact.hpp"

namespace cholfact::test {

/// Each fuzzer defines this. It reads the file, and calls `require` on what the reader promises.
/// A cholfact::Error of the input's making is a clear refusal; all else ends the run.
void read_fuzzed(const std::string& path);

void require(bool holds, const char* promise);

/// The order of the matrix for which vectors and permutations are read.
constexpr Index fuzzed_order = 3;

}  // namespace cholfact::test
