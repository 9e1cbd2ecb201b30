#pragma once

#include "accel/accel.h"

namespace cholfact::test {

inline accel_options default_accel_options() {
  accel_options options{};
  options.size = sizeof options;
  options.abi_version = ACCEL_ABI_VERSION;
  options.graph_batch = -1;
  return options;
}

inline accel_pivots blank_pivots() {
  accel_pivots pivots{};
  pivots.size = sizeof pivots;
  return pivots;
}

inline accel_values unsigned_values(const double* entries, double shift = 0) {
  return {sizeof(accel_values), entries, shift, nullptr, nullptr, nullptr, nullptr};
}

inline accel_counters counters_of(const accel_context* context) {
  accel_counters counters{};
  counters.size = sizeof counters;
  accel_statistics(context, &counters);
  return counters;
}

}  // namespace cholfact::test
