#include "files/fields.hpp"

#include <algorithm>
#include <limits>

namespace cholfact {

const char* hint_for(std::string_view field) {
  if (has(field, ',') && to_real(field, {.decimal_mark = ','})) return "; it has a decimal comma";
  if (has(field, ',') && has(field, '.') && std::ranges::count(field, ',') == 1 &&
      !field.ends_with(',')) {
    return "; it has a thousands separator, or a decimal comma";
  }
  if (has(field, ',') || has(field, ';')) return "; only blanks may separate the fields";
  if (std::ranges::any_of(field, [](unsigned char c) { return c > '~'; })) {
    return "; it has a character that is not ASCII, such as a no-break space";
  }
  return "";
}

namespace {

Count whole_in(const Lines& place, std::string_view field, const char* what) {
  if (field.empty()) place.refuse("the ", what, " is missing");
  const std::optional<Count> number = to_whole(field);
  if (!number) {
    place.refuse("the ", what, " ", quote(field), " is not a whole number", hint_for(field));
  }
  if (*number < 0)
    place.refuse("the ", what, " ", quote(field), " is out of range: it is negative");
  return *number;
}

}  // namespace

Count count_in(const Lines& place, std::string_view field, const char* what, Count largest) {
  const Count number = whole_in(place, field, what);
  if (number > largest) {
    place.refuse("the ", what, " ", quote(field), " is out of range; the largest is ", largest);
  }
  return number;
}

Index index_in(const Lines& place, std::string_view field, const char* what, Index size) {
  const Count number = count_in(place, field, what, size);
  if (number == 0) {
    place.refuse("the ", what, " is 0: the file looks 0-based, but the format counts from 1");
  }
  return static_cast<Index>(number - 1);
}

Index order_in(const Lines& place, std::string_view field, const char* what) {
  constexpr Count limit = std::numeric_limits<Index>::max() - 1;
  const Count number = whole_in(place, field, what);
  if (number > limit) {
    place.refuse_as(ErrorKind::resource, "the ", what, " ", quote(field), " passes the limit of ",
                    limit);
  }
  return static_cast<Index>(number);
}

Scalar value_in(const Lines& place, std::string_view field, const Notation& notation) {
  if (field.empty()) place.refuse("the value is missing");
  const std::optional<Scalar> number = to_real(field, notation);
  if (!number) place.refuse("the value ", quote(field), " is not a number", hint_for(field));
  if (!std::isfinite(*number)) {
    place.refuse("the value ", quote(field), " is NaN, infinite or out of range");
  }
  return *number;
}

void Fields::refuse_surplus(const Lines& place, std::string_view field) {
  place.refuse("unexpected ", quote(field), " at the end of the line");
}

}  // namespace cholfact
