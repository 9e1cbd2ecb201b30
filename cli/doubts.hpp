#pragma once

#include <string>
#include <vector>

#include "report.hpp"

// A singular matrix often passes on rounding, with a pivot that should have been 0.
namespace cholfact::cli {

/// Whether the smallest pivot is small enough that the condition should be estimated unasked.
bool calls_for_condition(const Report& report);

/// A warning for each of the report's figures that puts the solution in doubt.
std::vector<std::string> doubts_about(const Report& report);

}  // namespace cholfact::cli
