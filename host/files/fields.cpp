#include "files/fields.hpp"

namespace cholfact {

std::string quote(std::string_view field) {
  constexpr std::size_t longest = 40;
  std::string shown(field.substr(0, longest));
  for (char& c : shown) {
    if (c < ' ' || c > '~') c = '?';
  }
  return "'" + shown + (field.size() > longest ? "...'" : "'");
}

std::string_view Fields::word() {
  std::size_t length = 0;
  while (length < rest_.size() && !is_blank(rest_[length])) ++length;
  const std::string_view field = rest_.substr(0, length);
  rest_.remove_prefix(length);
  skip_blanks();
  return field;
}

void Fields::refuse_count(const Lines& place, std::string_view from, std::errc status,
                          const char* what, Count largest) {
  const std::string_view field = Fields(place, from).word();
  if (field.empty()) place.refuse("the ", what, " is missing");
  if (status == std::errc::invalid_argument) {
    place.refuse("the ", what, " ", quote(field), " is not a whole number");
  }
  place.refuse("the ", what, " ", quote(field), " is out of range; the largest is ", largest);
}

Scalar Fields::underflow(const Lines& place, std::string_view from, std::errc status) {
  // A wider type tells an underflow, which rounds to zero, from an overflow.
  long double wide = 0;
  if (status == std::errc::result_out_of_range && Fields(place, from).take(wide) == std::errc{}) {
    if (const auto number = static_cast<Scalar>(wide); std::isfinite(number)) return number;
  }
  const std::string_view field = Fields(place, from).word();
  if (field.empty()) place.refuse("the value is missing");
  if (status == std::errc::invalid_argument) {
    place.refuse("the value ", quote(field), " is not a number",
                 field.find(',') == std::string_view::npos ? "" : "; it has a decimal comma");
  }
  place.refuse("the value ", quote(field), " is NaN, infinite or out of range");
}

void Fields::refuse_surplus(const Lines& place, std::string_view from) {
  place.refuse("unexpected ", quote(Fields(place, from).word()), " at the end of the line");
}

}  // namespace cholfact
