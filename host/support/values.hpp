#pragma once

#include <span>

#include "cholfact/arrays.hpp"

namespace cholfact {

struct Pivoting;

/// The numbers of A + shift I.
struct Values {
  std::span<const Scalar> entries;
  Scalar shift = 0;
  Memory memory = Memory::host;
  /// Null unless they are to be factored with signs.
  const Pivoting* pivoting = nullptr;
};

}  // namespace cholfact
