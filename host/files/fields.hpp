#pragma once

#include <charconv>
#include <cmath>
#include <string_view>

#include "files/lines.hpp"

namespace cholfact {

/// Takes the blank-separated fields of one line in turn. A field that is not what was asked for is
/// refused, with the file and the line of `place`.
class Fields {
 public:
  Fields(const Lines& place, std::string_view line) : place_(&place), rest_(line) { skip_blanks(); }

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] bool is_comment() const { return rest_.starts_with('%'); }

  /// The next field, or an empty one at the end of the line.
  std::string_view word();

  /// A whole number from 0 to `largest`; `what` names it in errors.
  Count count(const char* what, Count largest) {
    const std::string_view from = rest_;
    Count number = 0;
    const std::errc status = take(number);
    if (status != std::errc{} || number < 0 || number > largest) {
      refuse_count(*place_, from, status, what, largest);
    }
    return number;
  }

  /// A finite real number.
  Scalar value() {
    const std::string_view from = rest_;
    Scalar number = 0;
    const std::errc status = take(number);
    if (status == std::errc{} && std::isfinite(number)) return number;
    return underflow(*place_, from, status);
  }

  void expect_end() const {
    if (!empty()) refuse_surplus(*place_, rest_);
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  /// Parses the whole of the next field, whatever the locale.
  template <class Number>
  std::errc take(Number& number) {
    if (rest_.starts_with('+') && !rest_.starts_with("+-")) rest_.remove_prefix(1);
    const char* const end = rest_.data() + rest_.size();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given
    const auto [stop, status] = std::from_chars(rest_.data(), end, number);
    if (stop != end && !is_blank(*stop)) return std::errc::invalid_argument;
    rest_ = {stop, end};
    skip_blanks();
    return status;
  }

  // These are given the line from the odd field on. They are static so that the parser can keep its
  // fields in registers.
  [[noreturn]] static void refuse_count(const Lines& place, std::string_view from, std::errc status,
                                        const char* what, Count largest);
  /// Rounds a value that is too small to represent, and refuses any other.
  static Scalar underflow(const Lines& place, std::string_view from, std::errc status);
  [[noreturn]] static void refuse_surplus(const Lines& place, std::string_view from);

  const Lines* place_;
  std::string_view rest_;
};

/// A field as messages show it: in quotes, shortened, and without control characters.
std::string quote(std::string_view field);

}  // namespace cholfact
