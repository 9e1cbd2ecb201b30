#pragma once

#include "accel/accel.h"
#include "factor/pivots.hpp"
#include "factor/storage.hpp"
#include "support/thread_team.hpp"
#include "support/values.hpp"

// The solver's views and threads, as accel.h takes them.
namespace cholfact {

/// libaccel writes only the operands that its routines say.
inline accel_matrix matrix_of(ConstView view) {
  return {const_cast<Scalar*>(view.data), view.rows, view.columns, view.stride};
}

/// That of an accel_tree's form.
inline Storage storage_of(int form) {
  return form == ACCEL_SINGLE || form == ACCEL_SINGLE_WITH_ROWS ? Storage::floats
                                                                : Storage::doubles;
}

inline accel_values values_of(const Values& values) {
  accel_values given{sizeof given, values.entries.data(), values.shift, nullptr, nullptr,
                     nullptr,      values.scales.data()};
  if (const Pivoting* const pivoting = values.pivoting) {
    given.rule = &pivoting->rule;
    given.guides = pivoting->guides.empty() ? nullptr : pivoting->guides.data();
    given.signs = pivoting->signs.empty() ? nullptr : pivoting->signs.data();
  }
  return given;
}

/// An accel_run_tasks whose pool is a ThreadTeam.
inline void run_on_team(void* team, std::int32_t count, void (*task)(void*, std::int32_t),
                        void* argument) {
  static_cast<const ThreadTeam*>(team)->for_each(
      count, [&](Index index, int /*worker*/) { task(argument, index); });
}

}  // namespace cholfact
