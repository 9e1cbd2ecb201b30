#pragma once

#include <cstdint>

#define CHOLFACT_API __attribute__((visibility("default")))
#define CHOLFACT_PRIVATE __attribute__((visibility("hidden")))

namespace cholfact {

/// A row or column number, counted from 0.
using Index = std::int32_t;

/// A number of entries or bytes, or an offset into entries.
using Count = std::int64_t;

/// A value of a matrix.
using Scalar = double;

}  // namespace cholfact
