#include "interface/earlier_forms.hpp"

namespace implementation = accel::implementation;

namespace {

bool has_only(uint32_t mode, uint32_t known) {
  return (mode & ~known) == 0;
}

}  // namespace

accel_status accel_trsm_syrk(accel_context* context, const accel_matrix* l, const accel_matrix* t,
                             const accel_matrix* u, uint32_t mode) {
  if (u == nullptr && has_only(mode, ACCEL_OVERWRITE)) return accel_trsm(context, l, t);
  return implementation::trsm_syrk(context, l, t, u, mode);
}

accel_status accel_gemm(accel_context* context, const accel_matrix* a, const accel_matrix* b,
                        const accel_matrix* c, uint32_t mode) {
  if (mode == ACCEL_COPY) return accel_copy(a, c);
  return implementation::gemm(context, a, b, c, mode);
}

// An empty part needs no case of its own: with nothing to return, a flush is accel_submit.
accel_status accel_flush(accel_context* context, const accel_matrix* part, uint32_t mode) {
  if (part == nullptr && has_only(mode, ACCEL_LOWER)) return accel_synchronize(context);
  return implementation::flush(context, part, mode);
}

accel_status accel_fetch(accel_resident* plan, int64_t offset, int64_t count, double* destination) {
  if (offset == ACCEL_DIAGONAL && plan != nullptr && count == implementation::order_of(*plan)) {
    return accel_fetch_diagonal(plan, destination);
  }
  return implementation::fetch(plan, offset, count, destination);
}

accel_status accel_factor(accel_resident* plan, const double* values, accel_pivots* pivots) {
  const bool has_shift =
      pivots != nullptr && pivots->size >= offsetof(accel_pivots, shift) + sizeof pivots->shift;
  accel_values whole{};
  whole.size = sizeof whole;
  whole.entries = values;
  whole.shift = has_shift ? pivots->shift : 0;
  return accel_factorize(plan, &whole, pivots);
}
