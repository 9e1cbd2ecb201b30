#pragma once

#include <charconv>
#include <cmath>
#include <string_view>

#include "files/lines.hpp"
#include "files/spelling.hpp"

// Numbers from the fields of a line. A field that is not what was asked for is refused, with the
// file and the line of `place`; `what` names the field.
namespace cholfact {

/// The likely cause why a field cannot be read, to end a message. It may be empty.
const char* hint_for(std::string_view field);

/// A whole number from 0 to `largest`.
Count count_in(const Lines& place, std::string_view field, const char* what, Count largest);

/// A row or column, which the file counts from 1 and the result from 0.
Index index_in(const Lines& place, std::string_view field, const char* what, Index size);

/// A number of rows or columns. One beyond the limit is a resource error.
Index order_in(const Lines& place, std::string_view field, const char* what);

/// A finite real number.
Scalar value_in(const Lines& place, std::string_view field, const Notation& notation = {});

/// Takes the blank-separated fields of one line in turn. The usual spellings are parsed inline, and
/// the functions above are not members so that a parser can keep this object in registers.
class Fields {
 public:
  Fields(const Lines& place, std::string_view line) : place_(&place), rest_(line) { skip_blanks(); }

  /// Whether anything but a comment is left.
  [[nodiscard]] bool has_data() const {
    return !rest_.empty() && rest_.front() != '%' && rest_.front() != '#';
  }

  /// The next field, or an empty one at the end of the line.
  std::string_view word() {
    std::size_t length = 0;
    while (length < rest_.size() && !is_blank(rest_[length])) ++length;
    const std::string_view field = rest_.substr(0, length);
    rest_.remove_prefix(length);
    skip_blanks();
    return field;
  }

  Index index(const char* what, Index size) {
    Index number = 0;
    if (take(number, [&] { return number > 0 && number <= size; })) return number - 1;
    return index_in(*place_, word(), what, size);
  }

  Scalar value() {
    Scalar number = 0;
    if (take(number, [&] { return std::isfinite(number); })) return number;
    return value_in(*place_, word());
  }

  void expect_end() {
    if (has_data()) refuse_surplus(*place_, word());
  }

 private:
  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  /// Moves on only if the whole of the next field is a plain number that passes the test.
  template <class Number, class Test>
  bool take(Number& number, const Test& test) {
    const char* const end = rest_.data() + rest_.size();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given
    const auto [stop, status] = std::from_chars(rest_.data(), end, number);
    if (status != std::errc{} || (stop != end && !is_blank(*stop)) || !test()) return false;
    rest_ = {stop, end};
    skip_blanks();
    return true;
  }

  [[noreturn]] static void refuse_surplus(const Lines& place, std::string_view field);

  const Lines* place_;
  std::string_view rest_;
};

/// The next line that is neither blank nor a comment.
template <class Reader>
std::optional<std::string_view> next_data_line(Reader& reader) {
  std::optional<std::string_view> line = reader.next();
  while (line && !Fields(reader.place(), *line).has_data()) line = reader.next();
  return line;
}

}  // namespace cholfact
