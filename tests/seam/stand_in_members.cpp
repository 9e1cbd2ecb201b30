// The routines of members.h. Their work is done at once, whatever the stream.

#include <cmath>

#include "interface/arguments.hpp"
#include "runtime/finite.hpp"
#include "seam/stand_in_handles.hpp"

using accel::require;
using stand_in::reach;

accel_status accel_start_factorize(accel_resident* plan, const accel_values* values,
                                   const double* shifts, void* /*stream*/) {
  return stand_in::never_declining([&] {
    accel_values own = accel::widened(values);
    require(!plan->members.empty() && !reach(own.entries) &&
                (shifts == nullptr || !reach(shifts)) &&
                (own.signs == nullptr || !reach(own.signs)),
            "the plan has no members, or an array is not on the device");
    for (auto& [tree, outcome] : plan->members) {
      own.shift = shifts != nullptr ? *shifts++ : 0;
      const accel_pivots pivots = tree.factor(own);
      outcome = {pivots.failed_column, pivots.logdet, pivots.negative, pivots.replaced, 0};
      own.entries += tree.value_count();
    }
  });
}

accel_status accel_start_solve(accel_resident* plan, const accel_matrix* b, const accel_matrix* x,
                               int32_t steps, void* /*stream*/) {
  return stand_in::never_declining([&] {
    const std::int64_t n = plan->tree.n();
    const int columns = accel::check_shares(b, x, std::ssize(plan->members), n);
    const double* from = b->data;
    double* to = x->data;
    require(!reach(from) && !reach(to), "the vectors are not on the device");
    const bool refines = plan->tree.tables()->form == ACCEL_SIGNED_WITH_ROWS && steps >= 0;
    for (auto& [tree, outcome] : plan->members) {
      outcome.error = 0;
      for (int j = 0; j < columns; ++j, from += b->stride, to += x->stride) {
        const std::vector given(from, from + n);
        std::vector r = given;
        double error = 0;
        for (int step = 0; step <= (refines ? steps : 0); ++step) {
          tree.forward(r.data());
          tree.backward(r.data());
          refines ? void(error = tree.correct(given.data(), to, r.data(), step == 0).error)
                  : void(std::ranges::copy(r, to));
        }
        outcome.error =
            std::max(outcome.error, accel::are_finite(to, n, 1, n, {}) ? error : HUGE_VAL);
      }
    }
  });
}

accel_status accel_finish(accel_resident* plan, void* /*stream*/, accel_outcome* outcomes) {
  return stand_in::never_declining(
      [&] { std::ranges::transform(plan->members, outcomes, &accel_resident::Member::outcome); });
}
