#include "solver/back_end.hpp"
#include "support/accel_structs.hpp"

namespace cholfact::test {

Accel back_end() {
  return Accel::on;
}

std::string why_unavailable() {
  const accel_options options = default_accel_options();
  accel_context* context = nullptr;
  if (accel_init(&options, &context) != ACCEL_OK) return accel_message();
  accel_finalize(context);
  return {};
}

}  // namespace cholfact::test
