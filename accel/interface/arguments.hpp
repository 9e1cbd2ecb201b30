#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "failure.hpp"
#include "plan/forms.hpp"

// Reads and writes the caller's structs, in whichever version of accel.h it was compiled with.
namespace accel {

/// The size of the shortest version of each struct that callers may have.
template <class Struct>
constexpr std::size_t least_size = sizeof(Struct);
template <>
inline constexpr std::size_t least_size<accel_options> = offsetof(accel_options, dense_memory);
template <>
inline constexpr std::size_t least_size<accel_counters> = offsetof(accel_counters, device_memory);
template <>
inline constexpr std::size_t least_size<accel_pivots> = offsetof(accel_pivots, shift);
template <>
inline constexpr std::size_t least_size<accel_tree> = offsetof(accel_tree, boundary);
template <>
inline constexpr std::size_t least_size<accel_values> = offsetof(accel_values, rule);

template <class Struct>
void require_sized(const Struct* given) {
  require(given != nullptr && given->size >= least_size<Struct>,
          "a struct is null or lacks its size");
}

/// Reads a caller's struct. The members that its version lacks are zero.
template <class Struct>
Struct widened(const Struct* given) {
  require_sized(given);
  Struct result{};
  std::memcpy(&result, given, std::min(given->size, sizeof result));
  result.size = sizeof result;
  return result;
}

/// Fills a caller's struct, which may be a shorter or a longer version.
template <class Struct>
void fill(Struct* target, Struct result) {
  result.size = target->size;
  std::memcpy(target, &result, std::min(target->size, sizeof result));
}

/// Writes the results that the caller's version has, and leaves its shift alone.
inline void fill_pivots(accel_pivots* target, const accel_pivots& result) {
  target->failed_column = result.failed_column;
  target->logdet = result.logdet;
  if (target->size < offsetof(accel_pivots, smallest_column) + sizeof result.smallest_column)
    return;
  target->smallest_ratio = result.smallest_ratio;
  target->smallest_column = result.smallest_column;
  if (target->size < offsetof(accel_pivots, replaced) + sizeof result.replaced) return;
  target->negative = result.negative;
  target->replaced = result.replaced;
}

/// For a tree of this form, with so many rows and values.
inline void check_values(const accel_values& values, std::int64_t form, std::int64_t n,
                         std::int64_t count) {
  require(values.entries != nullptr || count == 0, "the values are null");
  require((values.rule != nullptr) == is_signed(form),
          "a signed plan needs a rule, and no other takes one");
  require(form != ACCEL_SIGNED || values.guides != nullptr || n == 0, "the guides are null");
  require(form != ACCEL_SINGLE || values.scales != nullptr || n == 0, "the scales are null");
  require(form != ACCEL_SIGNED_WITH_ROWS || values.signs != nullptr ||
              (values.rule->positive_shift == 0 && values.rule->negative_shift == 0),
          "the rule's shifts need signs");
}

/// Refuses the options of an ABI version that is later than this library's.
inline accel_options read_options(const accel_options* given) {
  const accel_options options = widened(given);
  require(options.abi_version >= 1 && options.abi_version <= ACCEL_ABI_VERSION,
          "this libaccel does not have that ABI version");
  return options;
}

/// Checks the arguments of accel_copy, and returns whether there is anything to copy.
inline bool check_copy(const accel_matrix* from, const accel_matrix* to) {
  require(from != nullptr && to != nullptr && from->rows == to->rows &&
              from->columns == to->columns && from->rows >= 0 && from->columns >= 0,
          "a copy needs two matrices of one shape");
  if (from->rows == 0 || from->columns == 0) return false;
  require(from->data != nullptr && to->data != nullptr &&
              std::min(from->stride, to->stride) >= from->rows,
          "a matrix is null, or its stride is too short");
  return true;
}

/// The same for accel_correct, and a plan of this form with n rows.
inline bool check_correction(const accel_matrix* b, const accel_matrix* x, const accel_matrix* r,
                             const accel_misfit* misfits, std::int64_t form, std::int64_t n) {
  require(has_rows(form), "the plan has no rows");
  const bool has_any = check_copy(b, x);
  check_copy(b, r);
  require(b->rows == n && (misfits != nullptr || b->columns == 0),
          "the vectors need n rows, and misfits");
  return has_any;
}

/// Checks the vectors of accel_start_solve, and returns the columns of each member.
inline int check_shares(const accel_matrix* b, const accel_matrix* x, std::int64_t members,
                        std::int64_t n) {
  require(members > 0, "the plan has no members");
  check_copy(b, x);
  require(b->rows == n && b->columns % members == 0,
          "the vectors need n rows, and as many columns for each member");
  return static_cast<int>(b->columns / members);
}

}  // namespace accel
