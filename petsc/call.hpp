#pragma once

#include <petscsys.h>

namespace cholfact::petsc {

/// An error that PETSc has reported already, on its way back there.
struct Reported {
  PetscErrorCode code;
};

inline void call(PetscErrorCode code) {
  if (code != 0) throw Reported{code};
}

}  // namespace cholfact::petsc
