#include "solver/back_end.hpp"

namespace cholfact::test {

Accel back_end() {
  return Accel::off;
}

std::string why_unavailable() {
  return {};
}

}  // namespace cholfact::test
