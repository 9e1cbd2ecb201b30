#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cholfact/types.hpp"

// How files spell words and numbers. Nothing here depends on the locale.
namespace cholfact {

/// With the '\r' of a CRLF, a page break, and the mark with which DOS ends a file.
constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\x1A';
}

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool has(std::string_view characters, char c) {
  return characters.find(c) != std::string_view::npos;
}

std::string_view trimmed(std::string_view characters);
std::string lower_case(std::string_view word);

/// With a '?' for each byte that is not printable ASCII.
std::string printable(std::string_view characters);

/// A field as messages show it: printable, shortened, and in quotes.
std::string quote(std::string_view field);

struct Notation {
  char decimal_mark = '.';
  /// Fortran's rules: the digits that count as decimals in a number without a mark, and the power
  /// of ten that divides one without an exponent.
  int implied_decimals = 0;
  int scale_factor = 0;
};

/// The number that the whole field spells, correctly rounded, as C or Fortran writes it: 1.5e3,
/// +1.5D+03, 0.15+104. It may be NaN or infinite.
std::optional<Scalar> to_real(std::string_view field, const Notation& notation = {});

/// The same for a whole number, such as 12, 12.0 or 1.2e+01. One that is too large gives the
/// largest Count.
std::optional<Count> to_whole(std::string_view field);

}  // namespace cholfact
