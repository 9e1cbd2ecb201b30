#pragma once

#include "accel/accel.h"
#include "support/thread_pool.hpp"

// The solver's views and threads, as accel.h takes them.
namespace cholfact {

/// libaccel writes only the operands that its routines say.
inline accel_matrix matrix_of(ConstView view) {
  return {const_cast<Scalar*>(view.data), view.rows, view.columns, view.stride};
}

/// An accel_run_tasks whose pool is a ThreadPool, or null for the calling thread alone.
inline void run_on_pool(void* pool, std::int32_t count, void (*task)(void*, std::int32_t),
                        void* argument) {
  for_each_in(static_cast<ThreadPool*>(pool), count, [&](Index index) { task(argument, index); });
}

}  // namespace cholfact
