#pragma once

#include "accel/accel.h"
#include "support/thread_team.hpp"

// The solver's views and threads, as accel.h takes them.
namespace cholfact {

/// libaccel writes only the operands that its routines say.
inline accel_matrix matrix_of(ConstView view) {
  return {const_cast<Scalar*>(view.data), view.rows, view.columns, view.stride};
}

/// An accel_run_tasks whose pool is a ThreadTeam.
inline void run_on_team(void* team, std::int32_t count, void (*task)(void*, std::int32_t),
                        void* argument) {
  static_cast<const ThreadTeam*>(team)->for_each(
      count, [&](Index index, int /*worker*/) { task(argument, index); });
}

}  // namespace cholfact
