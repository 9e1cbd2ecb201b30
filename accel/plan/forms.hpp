#pragma once

#include <cstdint>

#include "accel/accel.h"

// What the form of an accel_tree implies.
namespace accel {

constexpr bool is_signed(std::int64_t form) {
  return form == ACCEL_SIGNED || form == ACCEL_SIGNED_WITH_ROWS;
}

constexpr bool has_rows(std::int64_t form) {
  return form == ACCEL_SIGNED_WITH_ROWS || form == ACCEL_SINGLE_WITH_ROWS;
}

constexpr bool holds_floats(std::int64_t form) {
  return form == ACCEL_SINGLE || form == ACCEL_SINGLE_WITH_ROWS;
}

/// The doubles that hold so many of its arena's items.
constexpr std::int64_t in_doubles(std::int64_t form, std::int64_t items) {
  return holds_floats(form) ? (items + 1) / 2 : items;
}

}  // namespace accel
