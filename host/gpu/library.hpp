#pragma once

#include "accel/accel.h"

// These are null in a program that is linked without libaccel.
#pragma weak accel_init
#pragma weak accel_finalize
#pragma weak accel_statistics
#pragma weak accel_message
#pragma weak accel_last_cause
#pragma weak accel_reserve
#pragma weak accel_potrf
#pragma weak accel_trsm
#pragma weak accel_trsm_syrk
#pragma weak accel_gemm
#pragma weak accel_flag
#pragma weak accel_unflag
#pragma weak accel_flush
#pragma weak accel_submit
#pragma weak accel_copy
#pragma weak accel_allocate
#pragma weak accel_allocate_pinned
#pragma weak accel_export
#pragma weak accel_import
#pragma weak accel_free
#pragma weak accel_transfer
#pragma weak accel_check_finite
#pragma weak accel_compare
#pragma weak accel_make_batch
#pragma weak accel_release_batch
#pragma weak accel_make_queue
#pragma weak accel_release_queue
#pragma weak accel_enqueue
#pragma weak accel_enqueue_copy
#pragma weak accel_follow
#pragma weak accel_poll
#pragma weak accel_plan
#pragma weak accel_arena
#pragma weak accel_clone
#pragma weak accel_factorize
#pragma weak accel_solve
#pragma weak accel_sweep
#pragma weak accel_fetch
#pragma weak accel_fetch_floats
#pragma weak accel_fetch_diagonal
#pragma weak accel_fetch_values
#pragma weak accel_correct
#pragma weak accel_invert
#pragma weak accel_fetch_scales
#pragma weak accel_store
#pragma weak accel_adopt
#pragma weak accel_start_factorize
#pragma weak accel_start_solve
#pragma weak accel_finish
#pragma weak accel_release

namespace cholfact {

inline bool is_accel_linked() {
  return accel_init != nullptr;
}

}  // namespace cholfact
