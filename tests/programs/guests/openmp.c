/* An OpenMP program that factors a matrix and prints what became of its threads and settings. */
#define _GNU_SOURCE
#include <dirent.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "cholfact/mpi.h"

int openblas_get_num_threads(void);
int openblas_get_parallel(void);

enum { n = 600 };

/* The cores that any thread of the process may run on, and the number of threads. */
static int cores_of_threads(int* threads) {
  cpu_set_t all;
  CPU_ZERO(&all);
  *threads = 0;
  DIR* tasks = opendir("/proc/self/task");
  if (tasks == NULL) return 0;
  for (struct dirent* task; (task = readdir(tasks)) != NULL;) {
    cpu_set_t own;
    const int number = (int)strtol(task->d_name, NULL, 10);
    if (number == 0 || sched_getaffinity(number, sizeof own, &own) != 0) continue;
    CPU_OR(&all, &all, &own);
    ++*threads;
  }
  closedir(tasks);
  return CPU_COUNT(&all);
}

/* A dense matrix, which ranks share and so hand to BLAS. */
int main(int argc, char** argv) {
  static int32_t starts[n + 1], rows[n * (n + 1) / 2];
  static double values[n * (n + 1) / 2];
  for (int j = 0, p = 0; j < n; starts[++j] = p) {
    for (int i = j; i < n; ++i, ++p) {
      rows[p] = i;
      values[p] = i == j ? 2 * n : 1;
    }
  }
  const int has_ranks = argc > 1;
  int rank = 0, provided = 0;
  cholfact_solver* solver = NULL;
  if (has_ranks) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  omp_set_num_threads(7);
  const int blas_threads = openblas_get_num_threads();
  cholfact_statistics statistics = {.size = sizeof statistics};
  if ((has_ranks ? cholfact_mpi_create(MPI_COMM_WORLD, NULL, &solver)
                 : cholfact_create(NULL, &solver)) ||
      cholfact_analyse32(solver, rank == 0 ? n : 0, starts, rows, CHOLFACT_CSC)) {
    return 1;
  }
  int before = 0, after = 0;
  cores_of_threads(&before);
  if (cholfact_factorize(solver, values, 0, CHOLFACT_HOST) ||
      cholfact_get_statistics(solver, &statistics)) {
    return 1;
  }
  const int cores = cores_of_threads(&after);
  cpu_set_t own;
  sched_getaffinity(0, sizeof own, &own);
  if (rank == 0) {
    printf(
        "{\"threads\": %d, \"cores\": %d, \"own_cores\": %d, \"started\": %d, \"openmp\": %d, "
        "\"blas_change\": %d, \"blas_build\": %d}\n",
        statistics.threads, cores, CPU_COUNT(&own), after - before, omp_get_max_threads(),
        openblas_get_num_threads() - blas_threads, openblas_get_parallel());
  }
  cholfact_destroy(solver);
  if (has_ranks) MPI_Finalize();
  return 0;
}
