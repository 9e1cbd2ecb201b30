#pragma once

#include <ostream>
#include <span>

#include "cholfact/solver.hpp"

namespace cholfact::cli {

/// A row for each level, from the leaves up, and then the work that belongs to no level.
void print_profile(std::span<const ProfileEntry> profile, std::ostream& out);

}  // namespace cholfact::cli
