#include "files/fields.hpp"

#include <charconv>
#include <cmath>

namespace cholfact {
namespace {

bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

/// Parses the whole field, whatever the locale.
template <class Number>
std::errc parse(std::string_view field, Number& number) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  const char* const end = field.data() + field.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given
  const auto result = std::from_chars(field.data(), end, number);
  return result.ptr == end ? result.ec : std::errc::invalid_argument;
}

}  // namespace

std::string quote(std::string_view field) {
  constexpr std::size_t longest = 40;
  std::string shown(field.substr(0, longest));
  for (char& c : shown) {
    if (c < ' ' || c > '~') c = '?';
  }
  return "'" + shown + (field.size() > longest ? "...'" : "'");
}

Fields::Fields(const LineReader& reader, std::string_view line) : reader_(&reader), rest_(line) {
  skip_blanks();
}

void Fields::skip_blanks() {
  while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
}

std::string_view Fields::word() {
  std::size_t length = 0;
  while (length < rest_.size() && !is_blank(rest_[length])) ++length;
  const std::string_view field = rest_.substr(0, length);
  rest_.remove_prefix(length);
  skip_blanks();
  return field;
}

Count Fields::count(const char* what, Count largest) {
  const std::string_view field = word();
  if (field.empty()) reader_->refuse("the ", what, " is missing");
  Count number = 0;
  const std::errc status = parse(field, number);
  if (status == std::errc::invalid_argument) {
    reader_->refuse("the ", what, " ", quote(field), " is not a whole number");
  }
  if (status != std::errc{} || number < 0 || number > largest) {
    reader_->refuse("the ", what, " ", quote(field), " is out of range; the largest is ", largest);
  }
  return number;
}

Scalar Fields::value() {
  const std::string_view field = word();
  if (field.empty()) reader_->refuse("the value is missing");
  Scalar number = 0;
  std::errc status = parse(field, number);
  if (status == std::errc::result_out_of_range) {
    // A wider type tells an underflow, which rounds to zero, from an overflow.
    long double wide = 0;
    status = parse(field, wide);
    number = static_cast<Scalar>(wide);
  }
  if (status == std::errc::invalid_argument) {
    reader_->refuse("the value ", quote(field), " is not a number",
                    field.find(',') == std::string_view::npos ? "" : "; it has a decimal comma");
  }
  if (status != std::errc{} || !std::isfinite(number)) {
    reader_->refuse("the value ", quote(field), " is NaN, infinite or out of range");
  }
  return number;
}

void Fields::expect_end() {
  if (!empty()) reader_->refuse("unexpected ", quote(word()), " at the end of the line");
}

}  // namespace cholfact
