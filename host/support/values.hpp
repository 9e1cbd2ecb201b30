#pragma once

#include <span>

#include "cholfact/arrays.hpp"

namespace cholfact {

/// The numbers of A + shift I.
struct Values {
  std::span<const Scalar> entries;
  Scalar shift = 0;
  Memory memory = Memory::host;
};

}  // namespace cholfact
