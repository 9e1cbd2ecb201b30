/* Calls every routine of this release's accel.h, in each of its forms, and checks the results. */
#include <accel/accel.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CALL(call) CHECK((call) == ACCEL_OK)

static void check(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s does not hold. The last message: %s\n", line, text, accel_message());
  exit(EXIT_FAILURE);
}

static int same(int count, const double* found, const double* expected) {
  for (int i = 0; i < count; ++i) {
    if (!(fabs(found[i] - expected[i]) < 1e-12)) return 0;
  }
  return 1;
}

#define CHECK_VALUES(found, ...) \
  CHECK(same(sizeof((double[]){__VA_ARGS__}) / sizeof(double), found, (double[]){__VA_ARGS__}))

static accel_matrix square(double* data) {
  const accel_matrix matrix = {data, 2, 2, 2};
  return matrix;
}

/* accel_gemm as a copy, without a context or B, between matrices of different strides. */
static void copy(void) {
  double from[] = {1, 2, 9, 3, 4, 9};
  double to[] = {7, 7, 7, 7, 7, 7, 7, 7};
  const accel_matrix a = {from, 2, 2, 3};
  const accel_matrix c = {to, 2, 2, 4};
  CALL(accel_gemm(NULL, &a, NULL, &c, ACCEL_COPY));
  CHECK_VALUES(to, 1, 2, 7, 7, 3, 4, 7, 7);
}

/* The 7s lie above diagonals, and must stay. */
static void dense_routines(accel_context* gpu) {
  double l_data[] = {4, 2, 7, 10};
  double t_data[] = {2, 6, 7, 15};
  double u_data[] = {30, 30, 7, 30};
  const accel_matrix l = square(l_data), t = square(t_data), u = square(u_data);
  accel_pivots pivots = {.size = sizeof pivots};
  CALL(accel_potrf(gpu, &l, &pivots));
  CHECK_VALUES(l_data, 2, 1, 7, 3);
  CHECK(pivots.failed_column == -1);
  CHECK_VALUES(&pivots.logdet, log(36));

  CALL(accel_trsm_syrk(gpu, &l, &t, &u, 0));
  CHECK_VALUES(t_data, 1, 3, 2, 4);
  CHECK_VALUES(u_data, 25, 19, 7, 5);

  /* Without U, it only solves. */
  CALL(accel_trsm_syrk(gpu, &l, &t, NULL, 0));
  CHECK_VALUES(t_data, 0.5, 1.5, 0.5, 2.5 / 3);
  CHECK_VALUES(l_data, 2, 1, 7, 3);

  CALL(accel_gemm(gpu, &l, &l, &u, ACCEL_LOWER | ACCEL_OVERWRITE));
  CHECK_VALUES(u_data, -53, -23, 7, -10);
}

static void flags_and_flushes(accel_context* gpu) {
  double a_data[] = {1, 3, 2, 4}; /* A A^T is 5, 11, 11, 25 */
  double c_data[] = {0, 0, 0, 0};
  double d_data[] = {1, 1, 1, 1};
  const accel_matrix a = square(a_data), c = square(c_data), d = square(d_data);
  const accel_matrix empty = {NULL, 0, 0, 0};
  const accel_matrix first_column = {c_data, 2, 1, 2};
  CALL(accel_flag(gpu, &c, ACCEL_OUTPUT));
  CALL(accel_flag(gpu, &d, ACCEL_OUTPUT));
  CALL(accel_gemm(gpu, &a, &a, &c, 0));
  CALL(accel_gemm(gpu, &a, &a, &d, 0));

  /* An empty part starts the calls, and returns nothing. */
  CALL(accel_flush(gpu, &empty, 0));
  CHECK_VALUES(c_data, 0, 0, 0, 0);
  CALL(accel_flush(gpu, &first_column, 0));
  CHECK_VALUES(c_data, -5, -11);

  /* NULL returns every output, and the flags stay. */
  CALL(accel_flush(gpu, NULL, 0));
  CHECK_VALUES(c_data, -5, -11, -11, -25);
  CHECK_VALUES(d_data, -4, -10, -10, -24);
  CALL(accel_gemm(gpu, &a, &a, &c, 0));
  CALL(accel_unflag(gpu, &c, 0));
  CHECK_VALUES(c_data, -10, -22, -22, -50);
  CALL(accel_unflag(gpu, &d, ACCEL_DISCARD));
}

/* A leaf of one column under a root of two. In the order of elimination,
 *
 *             | 4  0  2 |               | 2       |
 *   A + I  =  | 0  9  6 |   and   L  =  | 0  3    |
 *             | 2  6 21 |               | 1  2  4 |
 */
static void resident_tree(accel_context* gpu) {
  const accel_front fronts[] = {
      {.update_offset = 8,
       .width = 1,
       .below = 1,
       .parent = 1,
       .panel_stride = 4,
       .below_row = 2,
       .update_stride = 2},
      {.rows_offset = 1,
       .panel_offset = 4,
       .first_column = 1,
       .width = 2,
       .parent = -1,
       .wave = 1,
       .panel_stride = 2,
       .below_row = 2},
  };
  const accel_tree tree = {.size = sizeof tree,
                           .n = 3,
                           .front_count = 2,
                           .arena_size = 10,
                           .fronts = fronts,
                           .permutation = (const int32_t[]){2, 0, 1},
                           .rows = (const int32_t[]){2},
                           .parent_positions = (const int32_t[]){1},
                           .entry_start = (const int64_t[]){0, 2, 4, 5},
                           .entry_positions = (const int32_t[]){0, 1, 0, 1, 1},
                           .entry_sources = (const int64_t[]){0, 1, 2, 3, 4}};
  const double values[] = {3, 2, 8, 6, 20};
  accel_resident* plan = NULL;
  CALL(accel_plan(gpu, &tree, &plan));

  accel_pivots pivots = {.size = sizeof pivots};
  CALL(accel_factor(plan, values, &pivots));
  CHECK_VALUES(&pivots.logdet, log(340));
  pivots.shift = -9; /* which spoils the first pivot */
  CALL(accel_factor(plan, values, &pivots));
  CHECK(pivots.failed_column == 0);
  pivots.shift = 1;
  CALL(accel_factor(plan, values, &pivots));
  CHECK(pivots.failed_column == -1);
  CHECK_VALUES(&pivots.logdet, log(576));

  double fetched[3];
  CALL(accel_fetch(plan, ACCEL_DIAGONAL, 3, fetched));
  CHECK_VALUES(fetched, 2, 3, 4);
  CALL(accel_fetch(plan, fronts[1].panel_offset, 2, fetched));
  CHECK_VALUES(fetched, 3, 2);

  double b[] = {36, 77, 10};
  double x[3];
  CALL(accel_solve(plan, 1, 3, b, x));
  CHECK_VALUES(x, 2, 3, 1);
  CALL(accel_sweep(plan, ACCEL_FORWARD, 1, 3, b));
  CHECK_VALUES(b, 5, 12, 12);
  CALL(accel_sweep(plan, ACCEL_BACKWARD, 1, 3, b));
  CHECK_VALUES(b, 2, 3, 1);
  accel_release(plan);
}

/* A later library may have more counters, and must not write them past this release's struct. */
static void statistics(const accel_context* gpu) {
  struct {
    accel_counters counters;
    char after[256];
  } memory;
  memset(&memory, 0, sizeof memory);
  memset(memory.after, 7, sizeof memory.after);
  memory.counters.size = sizeof memory.counters;
  CALL(accel_statistics(gpu, &memory.counters));
  CHECK(memory.counters.cutoff == 1 && memory.counters.device_count > 0);
  CHECK(memory.counters.flops > 0 && memory.counters.bytes_to_device > 0);
  for (size_t i = 0; i < sizeof memory.after; ++i) CHECK(memory.after[i] == 7);
}

int main(void) {
  /* With this cutoff, no call is too small. */
  const accel_options options = {.size = sizeof options,
                                 .abi_version = ACCEL_ABI_VERSION,
                                 .graph_batch = -1,
                                 .dense_memory = 64 << 20,
                                 .cutoff = 1};
  const accel_matrix empty = {NULL, 0, 0, 0};
  accel_context* gpu = NULL;
  copy();
  CALL(accel_init(&options, &gpu));
  /* As the first dense routine, this takes their memory. */
  CALL(accel_flush(gpu, &empty, 0));
  dense_routines(gpu);
  flags_and_flushes(gpu);
  resident_tree(gpu);
  statistics(gpu);
  accel_finalize(gpu);
  puts("right");
  return EXIT_SUCCESS;
}
