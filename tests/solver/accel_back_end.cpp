#include "accel/accel.h"
#include "solver/back_end.hpp"

namespace cholfact::test {

Accel back_end() {
  return Accel::on;
}

std::string why_unavailable() {
  const accel_options options{sizeof(accel_options), ACCEL_ABI_VERSION, 0, 0, -1};
  accel_context* context = nullptr;
  if (accel_init(&options, &context) != ACCEL_OK) return accel_message();
  accel_finalize(context);
  return {};
}

}  // namespace cholfact::test
