#pragma once

#include <stdexcept>
#include <string>

#include "cholfact/matrix.hpp"

namespace cholfact::matrices {

/// The text does not have the form of a SPEC.
class BadSpec : public std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Builds laplace2d:N, laplace3d:N, solid:NX,NY,NZ, mesh:FILE.msh, or KIND:N for a kind of network.
SymmetricMatrix generate(const std::string& spec);

}  // namespace cholfact::matrices
