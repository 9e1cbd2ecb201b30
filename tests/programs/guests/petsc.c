/* An ordinary PETSc program, which knows no solver by name. It solves with the Laplacian of a cube
 * of -side points, less -shift I, for two sets of values and then for several vectors at once. */

#include <petscksp.h>

static PetscErrorCode assemble(Mat a, PetscInt side, PetscReal shift) {
  PetscInt first = 0;
  PetscInt end = 0;
  PetscBool is_free = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-free", &is_free, NULL));
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt i = first; i < end; ++i) {
    PetscReal degree = 0;
    for (PetscInt step = 1; step <= side * side; step *= side) {
      for (PetscInt way = -1; way <= 1; way += 2) {
        const PetscInt place = i / step % side + way;
        if (place < 0 || place >= side) continue;
        PetscCall(MatSetValue(a, i, i + way * step, -1, INSERT_VALUES));
        ++degree;
      }
    }
    PetscCall(MatSetValue(a, i, i, (is_free ? degree : 6) - shift, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

/* Prints the reason and the relative residual. */
static PetscErrorCode solve_vector(KSP ksp, Mat a) {
  Vec x = NULL;
  Vec b = NULL;
  Vec r = NULL;
  PetscReal size = 0;
  PetscReal residual = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(VecSetRandom(r, NULL));
  PetscCall(MatMult(a, r, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(MatResidual(a, b, x, r));
  PetscCall(VecNorm(b, NORM_2, &size));
  PetscCall(VecNorm(r, NORM_2, &residual));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solve %s %.3e\n", KSPConvergedReasons[reason],
                        residual / size));
  PetscCall(VecDestroy(&r));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&x);
}

static PetscErrorCode solve_matrix(KSP ksp, Mat a) {
  enum { columns = 5 };
  PetscInt rows = 0;
  Mat known = NULL;
  Mat b = NULL;
  Mat x = NULL;
  PetscReal error = 0;
  PetscCall(MatGetLocalSize(a, &rows, NULL));
  PetscCall(
      MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DECIDE, columns, NULL, &known));
  PetscCall(MatSetRandom(known, NULL));
  PetscCall(MatDuplicate(known, MAT_COPY_VALUES, &b));
  PetscCall(MatDuplicate(known, MAT_COPY_VALUES, &x));
  for (PetscInt j = 0; j < columns; ++j) {
    Vec from = NULL;
    Vec to = NULL;
    PetscCall(MatDenseGetColumnVecRead(known, j, &from));
    PetscCall(MatDenseGetColumnVecWrite(b, j, &to));
    PetscCall(MatMult(a, from, to));
    PetscCall(MatDenseRestoreColumnVecWrite(b, j, &to));
    PetscCall(MatDenseRestoreColumnVecRead(known, j, &from));
  }
  PetscCall(MatZeroEntries(x));
  PetscCall(KSPMatSolve(ksp, b, x));
  PetscCall(MatAXPY(x, -1, known, SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(x, NORM_FROBENIUS, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "columns %.3e\n", error));
  PetscCall(MatDestroy(&x));
  PetscCall(MatDestroy(&b));
  return MatDestroy(&known);
}

static PetscErrorCode print_inertia(KSP ksp) {
  PC pc = NULL;
  Mat factor = NULL;
  PetscInt counts[3] = {0};
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFactorGetMatrix(pc, &factor));
  PetscCall(MatGetInertia(factor, &counts[0], &counts[1], &counts[2]));
  return PetscPrintf(PETSC_COMM_WORLD, "inertia %d %d %d\n", (int)counts[0], (int)counts[1],
                     (int)counts[2]);
}

int main(int argc, char** argv) {
  PetscInt side = 8;
  PetscReal shifts[2] = {0, -1};
  PetscBool wants_inertia = PETSC_FALSE;
  PetscBool is_spd = PETSC_FALSE;
  PetscBool is_triangle = PETSC_FALSE;
  Mat a = NULL;
  KSP ksp = NULL;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-shift", &shifts[0], NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-inertia", &wants_inertia, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-spd", &is_spd, NULL));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &a));
  PetscCall(MatSetSizes(a, PETSC_DECIDE, PETSC_DECIDE, side * side * side, side * side * side));
  PetscCall(MatSetFromOptions(a));
  PetscCall(MatSetUp(a));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)a, &is_triangle, MATSEQSBAIJ, MATMPISBAIJ, ""));
  if (is_triangle) PetscCall(MatSetOption(a, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPSetFromOptions(ksp));
  for (int round = 0; round < 2; ++round) {
    PetscCall(assemble(a, side, shifts[round]));
    PetscCall(MatSetOption(a, is_spd ? MAT_SPD : MAT_SYMMETRIC, PETSC_TRUE));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(solve_vector(ksp, a));
    if (wants_inertia) PetscCall(print_inertia(ksp));
  }
  PetscCall(solve_matrix(ksp, a));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&a));
  return PetscFinalize();
}
