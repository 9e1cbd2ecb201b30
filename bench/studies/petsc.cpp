// Times PETSc's Cholesky factorization of a generated matrix, by whichever solver is named.

#include <petscmat.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "generators.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

void call(PetscErrorCode code) {
  if (code != 0) MPI_Abort(PETSC_COMM_WORLD, 1);
}

/// The lower triangle's columns are the upper one's rows.
Mat spread(const SymmetricMatrix& whole) {
  PetscInt n = whole.n;
  PetscInt rows = PETSC_DECIDE;
  call(PetscSplitOwnership(PETSC_COMM_WORLD, &rows, &n));
  PetscInt end = 0;
  MPI_Scan(&rows, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD);
  const Count first = whole.column_start[end - rows];
  std::vector<PetscInt> starts;
  for (PetscInt i = end - rows; i <= end; ++i)
    starts.push_back(static_cast<PetscInt>(whole.column_start[i] - first));
  const std::vector<PetscInt> columns(whole.rows.begin() + first,
                                      whole.rows.begin() + whole.column_start[end]);
  Mat a = nullptr;
  call(MatCreate(PETSC_COMM_WORLD, &a));
  call(MatSetSizes(a, rows, rows, n, n));
  call(MatSetType(a, MATSBAIJ));
  call(MatSeqSBAIJSetPreallocationCSR(a, 1, starts.data(), columns.data(),
                                      whole.values.data() + first));
  call(MatMPISBAIJSetPreallocationCSR(a, 1, starts.data(), columns.data(),
                                      whole.values.data() + first));
  call(MatSetOption(a, MAT_SPD, PETSC_TRUE));
  return a;
}

template <class Work>
double seconds_of_all(const Work& work) {
  MPI_Barrier(PETSC_COMM_WORLD);
  return cli::seconds_of([&] {
    call(work());
    MPI_Barrier(PETSC_COMM_WORLD);
  });
}

nlohmann::ordered_json measure(Mat a, const char* solver) {
  Mat factor = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  MatFactorInfo info{};
  call(MatGetFactor(a, solver, MAT_FACTOR_CHOLESKY, &factor));
  call(MatCreateVecs(a, &x, &b));
  call(VecSetRandom(x, nullptr));
  call(MatMult(a, x, b));
  const auto factorize = [&] { return MatCholeskyFactorNumeric(factor, a, &info); };
  nlohmann::ordered_json row{{"solver", solver},
                             {"analyse", seconds_of_all([&] {
                                return MatCholeskyFactorSymbolic(factor, a, nullptr, &info);
                              })},
                             {"factor", seconds_of_all(factorize)},
                             {"refactor", seconds_of_all(factorize)},
                             {"solve", seconds_of_all([&] { return MatSolve(factor, b, x); })}};
  PetscReal size = 0;
  PetscReal residual = 0;
  call(VecNorm(b, NORM_2, &size));
  call(VecScale(b, -1));
  call(MatMultAdd(a, x, b, b));
  call(VecNorm(b, NORM_2, &residual));
  row["residual"] = residual / size;
  call(VecDestroy(&x));
  call(VecDestroy(&b));
  call(MatDestroy(&factor));
  return row;
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): MPI then ends all ranks
  using namespace cholfact;
  if (argc < 3) {
    std::cerr << "Usage: " << argv[0] << " SPEC SOLVER [PETSC_OPTION...]\n";
    return 2;
  }
  bench::call(PetscInitialize(&argc, &argv, nullptr, nullptr));
  Mat a = bench::spread(matrices::generate(argv[1]));
  const std::string row = bench::measure(a, argv[2]).dump();
  bench::call(PetscPrintf(PETSC_COMM_WORLD, "%s\n", row.c_str()));
  bench::call(MatDestroy(&a));
  return static_cast<int>(PetscFinalize());
}
