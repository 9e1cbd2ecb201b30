#pragma once

#include "support/float_environment.hpp"
#include "support/numbering.hpp"

namespace cholfact {

/// Runs one of the caller's functions, unless it is empty. It finds the thread as it was before the
/// library was entered.
template <class Function, class... Arguments>
void call_back(const Function& function, const Arguments&... arguments) {
  if (!function) return;
  const CallersEnvironment environment;
  const Numbering numbering(1);
  function(arguments...);
}

}  // namespace cholfact
