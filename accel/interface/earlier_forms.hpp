#pragma once

#include <cstdint>

#include "accel/accel.h"

// Four routines of accel.h also have an earlier form, in which special arguments stand for another
// routine. earlier_forms.cpp defines those four. It passes an earlier form to that other routine,
// and any other call to one of these, which each implementation of accel.h supplies.
namespace accel::implementation {

/// As the routines of these names, but they refuse the earlier forms.
accel_status trsm_syrk(accel_context* context, const accel_matrix* l, const accel_matrix* t,
                       const accel_matrix* u, std::uint32_t mode);
accel_status gemm(accel_context* context, const accel_matrix* a, const accel_matrix* b,
                  const accel_matrix* c, std::uint32_t mode);
accel_status flush(accel_context* context, const accel_matrix* part, std::uint32_t mode);
accel_status fetch(accel_resident* plan, std::int64_t offset, std::int64_t count,
                   double* destination);

/// The n of the plan's tree.
std::int64_t order_of(const accel_resident& plan);

}  // namespace accel::implementation
