/* The seam between a multifrontal Cholesky solver and its GPU.
 *
 * A struct that starts with `size` may grow at its end: clear it, and set `size` to its sizeof. Any
 * number of threads may call accel_statistics and the dense routines of a context at once; its
 * plans together serve one thread at a time. No routine prints, exits or throws. None keeps a
 * pointer that it was given, except to flagged matrices and to what the options lend. */
#ifndef ACCEL_ACCEL_H
#define ACCEL_ACCEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ACCEL_API __attribute__((visibility("default")))
/* It rises with each new member that an earlier libaccel must not ignore. A later one accepts it.
 */
#define ACCEL_ABI_VERSION 5

typedef enum accel_status {
  ACCEL_OK = 0,
  /* Nothing was changed, and the caller should do the work itself: the work is too small, or the
   * device is missing, busy or out of memory. */
  ACCEL_DECLINED = 1,
  /* Nothing was changed: an argument breaks the rules in this file. */
  ACCEL_INVALID = 2,
  /* The device failed. The plan's factor, the call's outputs and flagged outputs are lost. */
  ACCEL_FAILED = 3,
  /* Only with `check_vectors`. Nothing was changed: b has a NaN or an infinity. */
  ACCEL_NOT_FINITE = 4,
  /* Only with `check_vectors`. The call is done, but x has a NaN or an infinity. */
  ACCEL_OVERFLOW = 5
} accel_status;

/* ---- Administration ---- */

typedef struct accel_context accel_context;

/* Calls task(argument, index) for each index below `count`, on any threads, and returns when all
 * have ended. It is called from within libaccel's routines, so perhaps from several at once. */
typedef void (*accel_run_tasks)(void* pool, int32_t count, void (*task)(void*, int32_t),
                                void* argument);

/* What a plan spends its time on. More kinds may follow. */
typedef enum accel_work {
  ACCEL_COPYING_VALUES = 0,
  /* The parts of a wave. Its kernels fuse them, so its time is divided as that of their thread
   * blocks is. Assembly includes writing the fronts; waiting is for tiles of the same panel. */
  ACCEL_ASSEMBLY = 1,
  ACCEL_POTRF = 2,
  ACCEL_TRSM = 3,
  ACCEL_UPDATE = 4,
  ACCEL_WAITING = 5,
  /* The parts of accel_solve or accel_sweep. Copies count only where they outlast the sweeps. */
  ACCEL_COPYING_VECTORS = 6,
  ACCEL_SWEEPING = 7
} accel_work;

/* Receives the time of one kind of work, from within the routine that did it. `wave` is -1 for work
 * that belongs to none. */
typedef void (*accel_note_time)(void* listener, accel_work work, int32_t wave, double seconds);

typedef struct accel_options {
  size_t size;
  int32_t abi_version;  /* ACCEL_ABI_VERSION */
  int32_t device;       /* among the visible devices */
  int64_t memory_limit; /* bytes, for the plans and the dense routines together; 0 for none */
  int32_t graph_batch;  /* launches in one CUDA Graph; 0 for no graphs, -1 for the default */
  int64_t dense_memory; /* the bytes that the dense routines take if they can; 0 for 1 GiB */
  int32_t cutoff;       /* the least inner dimension of a dense call; 0 for the default */
  int32_t callers;      /* the dense calls to serve at once; 0 for one */
  /* Optional: the caller's threads. They share planning and the copies through pinned memory. */
  accel_run_tasks run_tasks;
  void* pool;
  /* Optional: profiles the plans, which then run a little slower and without graphs. */
  accel_note_time note_time;
  void* listener;
  /* If not 0, accel_solve checks that b and x are finite, mostly while the device works. */
  int32_t check_vectors;
} accel_options;

typedef struct accel_counters {
  size_t size;
  char device_name[256];
  int64_t device_bytes; /* held by the context now */
  int64_t bytes_to_device;
  int64_t bytes_from_device;
  int64_t graph_launches;
  double flops;          /* of the fronts and the dense calls so far, padding included */
  int64_t device_memory; /* all that the device has, in bytes */
  uint8_t device_id[16]; /* the same in every process, whichever devices it sees */
  int32_t device_count;  /* of the visible devices */
  int64_t cache_bytes;   /* the room for flagged matrices, once the dense routines have started */
  int64_t cache_hits;    /* operands in flagged matrices that were on the device */
  int64_t cache_misses;  /* and those that were not */
  int64_t evictions;     /* flagged matrices that had to make room */
  int32_t cutoff;        /* the one in use */
  int32_t callers;       /* served at once, once the dense routines have started */
  double flop_rate;      /* the most that the device can do in a second, once a plan is profiled */
  double byte_rate;      /* the same for its memory */
} accel_counters;

/* Finds the device. It is opened only by the first plan or dense routine. */
ACCEL_API accel_status accel_init(const accel_options* options, accel_context** context);

/* Release the context's plans and unflag its matrices first. Accepts NULL. */
ACCEL_API void accel_finalize(accel_context* context);

ACCEL_API accel_status accel_statistics(const accel_context* context, accel_counters* counters);

/* Why this thread's latest call did not return ACCEL_OK. Valid until the thread's next call. */
ACCEL_API const char* accel_message(void);

typedef struct accel_pivots {
  size_t size;
  int32_t failed_column; /* the first whose pivot is not positive and finite, or -1 */
  double logdet;         /* of A, if no column failed */
  double shift;          /* the caller's, for accel_factor alone: it is added to A's diagonal */
} accel_pivots;

/* ---- Dense routines, on matrices in host memory ----
 *
 * Operands may be of any size, and an output must not overlap another operand. When a routine
 * returns, its results are in host memory unless they lie in a flagged output. When it declines,
 * the host's copy of every operand is current, and the caller may compute the outputs there. */

/* Column-major: the entry (i, j) is data[i + j * stride]. */
typedef struct accel_matrix {
  double* data;
  int32_t rows;
  int32_t columns;
  int32_t stride; /* at least `rows` */
} accel_matrix;

/* The bits of a `mode`. Each routine names those that it takes. */
enum {
  /* Only the entries with i >= j are read or written. There are no more columns than rows. */
  ACCEL_LOWER = 1,
  /* The output counts as zero at first, whatever it holds. */
  ACCEL_OVERWRITE = 2,
  /* Results stay on the device. */
  ACCEL_OUTPUT = 4,
  /* The caller has no use for the results that it has not flushed. */
  ACCEL_DISCARD = 8,
  /* The product is a plain copy. */
  ACCEL_COPY = 16
};

/* A = L L^T, in place in the lower triangle. A bad pivot is a result: the status is ACCEL_OK, and
 * the pivot's place on the diagonal is the first that is not positive and finite. `pivots` may be
 * NULL; otherwise L returns to the host even if it is flagged. */
ACCEL_API accel_status accel_potrf(accel_context* context, const accel_matrix* a,
                                   accel_pivots* pivots);

/* T = T L^-T for the lower triangle of `l`, and then U -= T T^T in the lower triangle, with T kept
 * on the device in between. `u` may be NULL, for the solve alone. Takes ACCEL_OVERWRITE. */
ACCEL_API accel_status accel_trsm_syrk(accel_context* context, const accel_matrix* l,
                                       const accel_matrix* t, const accel_matrix* u, uint32_t mode);

/* C -= A B^T. Takes ACCEL_LOWER and ACCEL_OVERWRITE, both for C.
 *
 * With ACCEL_COPY alone, C = A, where either may lie in device memory and neither is flagged. This
 * lets a solver without CUDA reach its caller's arrays. `context` and `b` are not used and may be
 * NULL, and it declines only if there is no device. */
ACCEL_API accel_status accel_gemm(accel_context* context, const accel_matrix* a,
                                  const accel_matrix* b, const accel_matrix* c, uint32_t mode);

/* Says that blocks of this matrix will be operands again. It goes to the device at its first use,
 * and stays until accel_unflag or until the room is needed. Meanwhile the caller must not write it,
 * except for the outputs of a call that declined. With ACCEL_OUTPUT, the host's copy is also out of
 * date until accel_flush or accel_unflag, and calls that write only there are queued.
 *
 * It must not overlap another flagged matrix. One that can never fit is declined, and is then not
 * flagged. Takes ACCEL_OUTPUT and ACCEL_LOWER. */
ACCEL_API accel_status accel_flag(accel_context* context, const accel_matrix* matrix,
                                  uint32_t mode);

/* Takes a matrix as it was flagged, and returns an output's results to it. It never declines, and
 * the flag is gone even if it fails. Takes ACCEL_DISCARD. */
ACCEL_API accel_status accel_unflag(accel_context* context, const accel_matrix* matrix,
                                    uint32_t mode);

/* Starts the queued calls, and brings the host's copy of `part` up to date. For an empty part it
 * does not wait; for NULL it waits for everything and returns every output. The flags stay.
 *
 * The first dense routine to be called takes all of their memory, on the device and pinned. This
 * one declines only if it is the first and cannot. Takes ACCEL_LOWER. */
ACCEL_API accel_status accel_flush(accel_context* context, const accel_matrix* part, uint32_t mode);

/* ---- Resident trees: assembled, factored and solved on the device ----
 *
 * The values of accel_factor and the vectors of accel_solve may lie in host memory or in the plan's
 * device. Those routines wait for CUDA's default stream before they use device memory, and have
 * finished with it when they return. */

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

/* The bits of a tree's `packing`. Column j of a packed matrix lacks its first 64 * (j / 64) rows,
 * and is shorter than the stride by as many, so little is stored above the diagonal. The roots'
 * update matrices are never packed. */
enum { ACCEL_PACKED_PANELS = 1, ACCEL_PACKED_UPDATES = 2 };

/* The caller lays out the arena. A panel is live from its wave on, an update matrix from its wave
 * through its parent's, and whatever is live at the same time must not overlap. Solves overwrite
 * what lies past all that is live at the end. Columns and rows are numbered in the order of
 * elimination; the fronts own them in turn.
 *
 * The tree may be the lower part of a larger one. Its `boundary` rows, numbered from n, are then
 * pivots of fronts elsewhere. Roots may have such rows below them, and their update matrices must
 * stay live to the end, for accel_fetch. A root's parent_positions are not used.
 *
 * A `transient` tree has no device memory of its own, so any number of them can take turns. It is
 * factored in the room for flagged matrices, and must be fetched before the next factorization or
 * dense routine. Its solves decline. */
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
  int64_t transient; /* 0 or 1 */
  int64_t packing;
  int64_t unread_values; /* how many more values than entries accel_factor is given */
} accel_tree;

/* Takes all the device memory that the tree will need, and uploads its description. */
ACCEL_API accel_status accel_plan(accel_context* context, const accel_tree* tree,
                                  accel_resident** plan);

/* Factors A from its entry_start[n] + unread_values values. A bad pivot is a result: the status is
 * ACCEL_OK. */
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

/* As the offset of accel_fetch, with a count of n: the diagonal of L, in the order of elimination.
 */
enum { ACCEL_DIAGONAL = -1 };

/* Copies `count` doubles of the arena, from `offset` on, to the host. It may leave out what lies in
 * a root's update matrix but not in its lower triangle. */
ACCEL_API accel_status accel_fetch(accel_resident* plan, int64_t offset, int64_t count,
                                   double* destination);

/* Accepts NULL. */
ACCEL_API void accel_release(accel_resident* plan);

#ifdef __cplusplus
}
#endif

#endif
