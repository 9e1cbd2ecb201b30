#include "files/spelling.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/text.hpp"

namespace cholfact {
namespace {

/// A number's text, taken apart from the left.
class Scanner {
 public:
  explicit Scanner(std::string_view field) : rest_(field) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool take_one_of(std::string_view choices) {
    return !rest_.empty() && has(choices, rest_[0]) && take(rest_.substr(0, 1));
  }

  /// 1 or -1, or 0 if there is none. Word processors put in Unicode's minus.
  int sign() { return take("+") ? 1 : take("-") || take("\xE2\x88\x92") ? -1 : 0; }

  std::string_view digits() {
    const std::string_view found =
        rest_.substr(0, std::ranges::find_if_not(rest_, is_digit) - rest_.begin());
    take(found);
    return found;
  }

 private:
  std::string_view rest_;
};

/// Takes all that follows the digits of a number, if it is an exponent.
std::optional<Count> take_exponent(Scanner& scanner, bool has_mark) {
  const bool has_letter = scanner.take_one_of("eEdDqQ");
  // Old Fortran wrote a blank for the plus.
  const int sign = has_letter && scanner.take(" ") ? 1 : scanner.sign();
  const std::string_view digits = scanner.digits();
  // Fortran drops the letter to make room for a third digit.
  const bool is_valid = has_letter ? !digits.empty() : has_mark && sign != 0 && digits.size() == 3;
  if (!is_valid || !scanner.rest().empty()) return std::nullopt;
  constexpr Count beyond_any = 1'000'000'000;
  Count exponent = 0;
  for (const char digit : digits) exponent = std::min(10 * exponent + (digit - '0'), beyond_any);
  return sign < 0 ? -exponent : exponent;
}

/// The digits of both parts as one whole number, times ten to the power.
Scalar compose(std::string_view whole, std::string_view fraction, Count power) {
  // A double's rounding is decided within 768 digits, and by whether any later one is not zero.
  constexpr Count most_digits = 800;
  std::array<char, most_digits + 32> spelled;  // NOLINT(*-member-init): only the start is used
  Count size = 0;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (size == most_digits) {
        ++power;
        if (digit != '0') spelled[size - 1] = '1';
      } else if (size > 0 || digit != '0') {
        spelled[size++] = digit;
      }
    }
  }
  if (size == 0) return 0;
  spelled[size] = 'e';
  const char* const end = std::to_chars(&spelled[size + 1], spelled.end(), power).ptr;
  Scalar number = 0;
  if (std::from_chars(spelled.data(), end, number).ec == std::errc{}) return number;
  return size + power > 0 ? std::numeric_limits<Scalar>::infinity() : 0;
}

std::optional<Scalar> to_magnitude(Scanner scanner, const Notation& notation) {
  const std::string_view whole = scanner.digits();
  const bool has_mark = scanner.take({&notation.decimal_mark, 1});
  const std::string_view fraction = scanner.digits();
  if (whole.empty() && fraction.empty()) {
    const std::string word = has_mark ? "" : lower_case(scanner.rest());
    if (word == "inf" || word == "infinity") return std::numeric_limits<Scalar>::infinity();
    if (word == "nan" || word.starts_with("nan(")) return std::numeric_limits<Scalar>::quiet_NaN();
    return std::nullopt;
  }
  const std::optional<Count> exponent =
      scanner.rest().empty() ? -notation.scale_factor : take_exponent(scanner, has_mark);
  if (!exponent) return std::nullopt;
  return compose(whole, fraction,
                 *exponent - (has_mark ? std::ssize(fraction) : notation.implied_decimals));
}

}  // namespace

std::string_view trimmed(std::string_view characters) {
  while (!characters.empty() && is_blank(characters.front())) characters.remove_prefix(1);
  while (!characters.empty() && is_blank(characters.back())) characters.remove_suffix(1);
  return characters;
}

std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string printable(std::string_view characters) {
  std::string shown(characters);
  for (char& c : shown) {
    if (c < ' ' || c > '~') c = '?';
  }
  return shown;
}

std::string quote(std::string_view field) {
  constexpr std::size_t longest = 40;
  return text('\'', printable(field.substr(0, longest)), field.size() > longest ? "...'" : "'");
}

std::optional<Scalar> to_real(std::string_view field, const Notation& notation) {
  Scanner scanner(field);
  const bool is_negative = scanner.sign() < 0;
  const std::optional<Scalar> magnitude = to_magnitude(scanner, notation);
  return magnitude && is_negative ? -*magnitude : magnitude;
}

std::optional<Count> to_whole(std::string_view field) {
  Count number = 0;
  const char* const end = field.data() + field.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given
  const auto [stop, status] = std::from_chars(field.data(), end, number);
  if (status == std::errc{} && stop == end) return number;

  const std::optional<Scalar> real = to_real(field);
  if (!real || !std::isfinite(*real) || *real != std::trunc(*real)) return std::nullopt;
  constexpr Count largest = std::numeric_limits<Count>::max();
  if (std::abs(*real) < static_cast<Scalar>(largest)) return static_cast<Count>(*real);
  return *real > 0 ? largest : -largest;
}

}  // namespace cholfact
