#pragma once

#include <string>

#include "files/stored_matrix.hpp"

namespace cholfact {

/// Reads a Matrix Market file: coordinate or array; real, integer or pattern.
StoredMatrix read_matrix_market(const std::string& path);

}  // namespace cholfact
