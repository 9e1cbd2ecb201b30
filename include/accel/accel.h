/* The seam between a multifrontal Cholesky solver and its GPU.
 *
 * A struct that starts with `size` may grow at its end: set `size` to the struct's sizeof. A
 * context and its plans serve one thread at a time. No routine prints, exits or throws, and none
 * keeps a pointer that it was given. */
#ifndef ACCEL_ACCEL_H
#define ACCEL_ACCEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ACCEL_API __attribute__((visibility("default")))
#define ACCEL_ABI_VERSION 1

typedef enum accel_status {
  ACCEL_OK = 0,
  /* Nothing was changed, and the caller should do the work itself: no device, or no memory. */
  ACCEL_DECLINED = 1,
  /* Nothing was changed: an argument breaks the rules in this file. */
  ACCEL_INVALID = 2,
  /* The device failed. The plan's factor and the call's outputs are lost. */
  ACCEL_FAILED = 3
} accel_status;

/* ---- Administration ---- */

typedef struct accel_context accel_context;

typedef struct accel_options {
  size_t size;
  int32_t abi_version;  /* ACCEL_ABI_VERSION */
  int32_t device;       /* among the visible devices */
  int64_t memory_limit; /* bytes, for all of the context's plans; 0 for no limit */
  int32_t graph_batch;  /* launches in one CUDA Graph; 0 for no graphs, -1 for the default */
} accel_options;

typedef struct accel_counters {
  size_t size;
  char device_name[256];
  int64_t device_bytes; /* held by the context's plans now */
  int64_t bytes_to_device;
  int64_t bytes_from_device;
  int64_t graph_launches;
  double flops;          /* of the fronts factored so far, padding included */
  int64_t device_memory; /* all that the device has, in bytes */
  uint8_t device_id[16]; /* the same in every process, whichever devices it sees */
  int32_t device_count;  /* of the visible devices */
} accel_counters;

/* Finds the device. It is opened, and its memory touched, only by the first plan. */
ACCEL_API accel_status accel_init(const accel_options* options, accel_context** context);

/* Release the context's plans first. Accepts NULL. */
ACCEL_API void accel_finalize(accel_context* context);

ACCEL_API accel_status accel_statistics(const accel_context* context, accel_counters* counters);

/* Why this thread's latest call did not return ACCEL_OK. Valid until the thread's next call. */
ACCEL_API const char* accel_message(void);

/* ---- Resident trees: assembled, factored and solved on the device ---- */

typedef struct accel_resident accel_resident;

/* A front has `width` pivot rows, at positions from 0, and `below` further rows, at positions from
 * `width`. Its panel (the pivot columns) and its update matrix (below x below, lower triangle) are
 * column-major matrices in the arena. Offsets and strides count doubles and must be even, as must
 * `below_row`. */
typedef struct accel_front {
  int64_t rows_offset; /* where its `below` items start in `rows` and in `parent_positions` */
  int64_t panel_offset;
  int64_t update_offset;
  int32_t first_column;
  int32_t width;
  int32_t below;
  int32_t parent; /* a later front, or -1 */
  int32_t wave;   /* less than the parent's; the fronts of a wave run at the same time */
  int32_t panel_stride;
  int32_t below_row; /* the panel's row that holds position `width`; at least `width` */
  int32_t update_stride;
} accel_front;

/* The caller lays out the arena. A panel is live from its wave on, an update matrix from its wave
 * through its parent's, and whatever is live at the same time must not overlap. Columns and rows
 * are numbered in the order of elimination; the fronts own them in turn.
 *
 * The tree may be the lower part of a larger one. Its `boundary` rows, numbered from n, are then
 * pivots of fronts elsewhere. Roots may have such rows below them, and their update matrices must
 * stay live to the end, for accel_fetch. A root's parent_positions are not used. */
typedef struct accel_tree {
  size_t size;
  int32_t n;
  int32_t front_count;
  int64_t arena_size; /* doubles */
  const accel_front* fronts;
  const int32_t* permutation;      /* for each column, its row in the caller's vectors */
  const int32_t* rows;             /* each front's rows below its pivots, increasing */
  const int32_t* parent_positions; /* the position of each of those in the parent front */
  const int64_t* entry_start;      /* n + 1 offsets: the entries of A in each column */
  const int32_t* entry_positions;  /* each entry's row, as a position in its column's front */
  const int64_t* entry_sources;    /* each entry's index in the values of accel_factor */
  int32_t boundary;
} accel_tree;

typedef struct accel_pivots {
  size_t size;
  int32_t failed_column; /* the first whose pivot is not positive and finite, or -1 */
  double logdet;         /* of A, if no column failed */
} accel_pivots;

/* Takes all the device memory that the tree will need, and uploads its description. */
ACCEL_API accel_status accel_plan(accel_context* context, const accel_tree* tree,
                                  accel_resident** plan);

/* Factors A from its entry_start[n] values. A bad pivot is a result: the status is ACCEL_OK. */
ACCEL_API accel_status accel_factor(accel_resident* plan, const double* values,
                                    accel_pivots* pivots);

/* Solves A x = b for `columns` vectors that lie `stride` doubles apart. x may be b. The tree must
 * have no boundary. */
ACCEL_API accel_status accel_solve(accel_resident* plan, int64_t columns, int64_t stride,
                                   const double* b, double* x);

typedef enum accel_direction { ACCEL_FORWARD = 0, ACCEL_BACKWARD = 1 } accel_direction;

/* Does half of a solve, in place, on vectors of n + boundary rows. Going forward, the first n rows
 * become L^-1 P y, and their product with the boundary's rows of L is taken from the others. Going
 * backward, the boundary's rows hold their solution, and the first n receive theirs, in the
 * caller's order. */
ACCEL_API accel_status accel_sweep(accel_resident* plan, accel_direction direction, int64_t columns,
                                   int64_t stride, double* y);

/* Copies `count` doubles of the arena, from `offset` on, to the host. */
ACCEL_API accel_status accel_fetch(accel_resident* plan, int64_t offset, int64_t count,
                                   double* destination);

/* Accepts NULL. */
ACCEL_API void accel_release(accel_resident* plan);

#ifdef __cplusplus
}
#endif

#endif
