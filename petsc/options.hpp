#pragma once

#include <petscmat.h>

#include "cholfact/solver.hpp"

namespace cholfact::petsc {

struct Settings {
  Options options;
  /// Whether a matrix that proves not to be positive definite is factored as an indefinite one.
  bool may_turn_indefinite = false;
  Scalar shift = 0;
};

/// From -mat_cholfact_* with the factor's prefix, and from what PETSc knows of A.
Settings read_settings(Mat factor, Mat a);

/// As the options spell them.
const char* name_of(MatrixType type);
const char* name_of(Ordering ordering);
const char* name_of(Precision precision);

}  // namespace cholfact::petsc
