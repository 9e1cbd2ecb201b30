#include "files/cards.hpp"

#include <algorithm>
#include <utility>

#include "files/fields.hpp"

namespace cholfact {
namespace {

/// Punched cards had their serial numbers from here on.
constexpr std::size_t serial_column = 72;

/// Whether the field is one number that ends in its last column. A blank may follow an exponent's
/// letter.
bool is_in_place(std::string_view columns, std::string_view field) {
  if (is_blank(columns.back())) return false;
  for (std::size_t i = 1; i < field.size(); ++i) {
    if (is_blank(field[i]) && field[i - 1] != 'E' && field[i - 1] != 'D') return false;
  }
  return true;
}

}  // namespace

void Cards::start(const FortranFormat& format, Count count, const char* what) {
  format_ = &format;
  first_implied_point_ = 0;
  what_ = what;
  declared_ = count;
  earlier_ = 0;
  fields_.clear();
  taken_ = 0;
}

std::string_view Cards::field() {
  if (taken_ == fields_.size()) read_line();
  return fields_[taken_++];
}

Scalar Cards::value() {
  const std::string_view spelled = field();
  Notation notation = format_->notation;
  if (!by_column_) notation.implied_decimals = 0;
  const Scalar number = value_in(reader_.place(), spelled, notation);
  if (first_implied_point_ == 0 && notation.implied_decimals > 0 && number != 0 &&
      !has(spelled, '.')) {
    first_implied_point_ = reader_.place().number();
  }
  return number;
}

void Cards::read_line() {
  earlier_ += std::ssize(fields_);
  taken_ = 0;
  const Lines& place = reader_.place();
  const std::optional<std::string_view> line = next_data_line(reader_);
  const Count count = std::min(declared_ - earlier_, std::ssize(format_->fields));
  const bool was_by_column = std::exchange(by_column_, line && cut_by_column(*line, count));
  if (by_column_) return;

  split_at_blanks(line.value_or(""));
  const Count found = std::ssize(fields_);
  if (found == count) {
    // What is left of a number is a number too.
    if (was_by_column && place.is_unfinished()) place.refuse("the file ends within a number");
    return;
  }
  const std::string declares = text("the file declares ", declared_, " ", what_);
  const std::string needs = text("the line needs ", count, " in the format ",
                                 quote(format_->source), " but has ", found, " between blanks");
  // Reading on would lose the place.
  Lines ahead = place;
  if (!line || (reader_.is_short() && !next_data_line(ahead))) {
    place.refuse(declares, " but holds ", earlier_ + found, line ? "; " + needs : "");
  }
  place.refuse(declares, ", so ", needs);
}

bool Cards::cut_by_column(std::string_view line, Count count) {
  fields_.clear();
  std::size_t end = 0;
  for (const Range range : std::span(format_->fields).first(count)) {
    if (range.end > std::ssize(line)) return false;
    const std::string_view columns = line.substr(range.begin, range.size());
    fields_.push_back(trimmed(columns));
    if (!trimmed(line.substr(end, range.begin - end)).empty()) return false;
    if (!is_in_place(columns, fields_.back())) return false;
    end = range.end;
  }
  const bool may_have_serial = format_->fields.back().end <= Index{serial_column};
  return trimmed(line.substr(end, may_have_serial ? serial_column - end : line.size())).empty();
}

void Cards::split_at_blanks(std::string_view line) {
  fields_.clear();
  for (Fields words(reader_.place(), line); words.has_data();) fields_.push_back(words.word());
}

}  // namespace cholfact
