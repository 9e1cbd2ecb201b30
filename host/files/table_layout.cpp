#include "files/table_layout.hpp"

#include <algorithm>

#include "files/spelling.hpp"

namespace cholfact {
namespace {

bool has(std::string_view line, char c) {
  return line.find(c) != std::string_view::npos;
}

/// The line up to any comment. A spreadsheet's #N/A or #DIV/0! is none, but a cell to be refused.
std::string_view without_comment(std::string_view line) {
  const std::size_t sign = line.find_first_of("%#");
  if (sign == std::string_view::npos) return trimmed(line);
  const std::string_view word = line.substr(sign, line.find_first_of(",; \t\r\"", sign) - sign);
  const bool is_hash = line[sign] == '#';
  const bool is_error = is_hash && (word == "#N/A" || word.ends_with('!') || word.ends_with('?'));
  const bool is_comment =
      trimmed(line.substr(0, sign)).empty() || (is_hash && is_blank(line[sign - 1]));
  return trimmed(is_comment && !is_error ? line.substr(0, sign) : line);
}

/// The next line that has more than blanks and a comment.
template <class Reader>
std::optional<std::string_view> next_filled_line(Reader& reader) {
  while (const auto line = reader.next()) {
    if (const std::string_view filled = without_comment(*line); !filled.empty()) return filled;
  }
  return std::nullopt;
}

/// The cells between separators that are not in quotes, still with their quotes.
void split(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  bool quoted = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      if (line[i] == '"') quoted = !quoted;
      if (quoted || !(separator == ' ' ? is_blank(line[i]) : line[i] == separator)) continue;
    }
    if (separator != ' ' || i > begin) cells.push_back(trimmed(line.substr(begin, i - begin)));
    begin = i + 1;
  }
}

Cells cells_of(std::string_view line, char separator) {
  Cells cells;
  split(line, separator, cells);
  return cells;
}

bool is_quoted(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

std::string_view unquoted(std::string_view cell) {
  return is_quoted(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// What stands between blanks, separators and quotes of every kind.
std::vector<std::string> tokens_of(std::string_view line) {
  std::string spaced(line);
  std::ranges::replace_if(
      spaced, [](char c) { return has(",;\"", c); }, ' ');
  const Cells cells = cells_of(spaced, ' ');
  return {cells.begin(), cells.end()};
}

/// Whether the line has a word. pandas calls its columns 0, 1, 2... but leaves the first cell
/// empty.
bool is_heading(std::string_view line) {
  const auto is_word = [](const std::string& token) { return !to_real(token); };
  const std::vector<std::string> tokens = tokens_of(line);
  return std::ranges::any_of(tokens, is_word) || (has(",;", line.front()) && tokens.front() == "0");
}

/// What one line says of the commas that it has outside quotes.
enum class Evidence { no_comma, either, separator, decimal };

Evidence weigh_commas(std::string_view line) {
  const Cells cells = cells_of(line, ',');
  if (cells.size() == 1) return Evidence::no_comma;
  const auto has_two = [](std::string_view cell) { return cells_of(cell, ' ').size() > 1; };
  if (std::ranges::any_of(cells, has_two)) return Evidence::decimal;
  if (cells.front().empty() || cells.back().empty() || !to_real(line, {.decimal_mark = ','})) {
    return Evidence::separator;
  }
  // No whole number is written as 05.
  const std::string_view after = cells.back();
  const bool is_fraction = after.size() > 1 && after[0] == '0' && is_digit(after[1]);
  return is_fraction ? Evidence::decimal : Evidence::either;
}

/// Whether the header names two columns, as in b1,b2. A title would have a blank after its comma.
bool names_two_columns(std::string_view heading) {
  return cells_of(heading, ',').size() == 2 && heading.find(", ") == std::string_view::npos;
}

char find_separator(Lines lines, std::string_view heading, TableLayout::Comma comma) {
  const Lines start = lines;
  bool has_bare_line = false;
  bool is_open = false;
  while (const auto line = next_filled_line(lines)) {
    if (cells_of(*line, ';').size() > 1) return ';';
    const Evidence evidence = weigh_commas(*line);
    if (evidence == Evidence::separator) return ',';
    if (evidence == Evidence::decimal) return ' ';
    (evidence == Evidence::either ? is_open : has_bare_line) = true;
    if (is_open && comma == TableLayout::Comma::separator) return ',';
  }
  if (!is_open || has_bare_line) return ' ';
  if (names_two_columns(heading)) return ',';
  lines = start;
  const std::string_view first = next_filled_line(lines).value_or("");
  lines.refuse(quote(first), " is ambiguous: it is two columns, or has a decimal comma; ",
               "add a header such as b1,b2, or write decimal points");
}

}  // namespace

TableLayout::TableLayout(LineReader& reader, Comma comma) {
  std::string heading;
  for (Lines ahead = reader.ahead(); const auto line = ahead.next(); ahead = reader.ahead()) {
    if (const std::string_view filled = without_comment(*line); !tokens_of(filled).empty()) {
      if (!is_heading(filled)) break;
      heading = filled;
      heading_note_ = text("; line ", ahead.number(), ", ", quote(filled),
                           ", is not all numbers and so counts as a header");
    }
    reader.next();
  }
  Lines ahead = reader.ahead();
  separator_ = find_separator(ahead, heading, comma);

  // pandas and R write a label before each row, and above it an empty cell or none.
  const Cells names = cells_of(heading, separator_);
  const Cells first = cells_of(next_filled_line(ahead).value_or(""), separator_);
  if (heading.empty() || first.size() < 2) return;
  has_labels_ = names.size() == first.size() ? unquoted(names.front()).empty()
                                             : names.size() + 1 == first.size() &&
                                                   is_quoted(first[0]) && !is_quoted(first[1]);
}

bool TableLayout::next_row(LineReader& reader, Cells& cells) const {
  while (const auto line = next_filled_line(reader)) {
    split(*line, separator_, cells);
    std::ranges::transform(cells, cells.begin(), unquoted);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    if (has_labels_) cells.erase(cells.begin());
    if (cells.empty()) reader.place().refuse("the line has a label, but its value is missing");
    return true;
  }
  return false;
}

}  // namespace cholfact
