#pragma once

#include <string>
#include <vector>

#include "files/line_reader.hpp"

namespace cholfact {

using Cells = std::vector<std::string_view>;

/// Rows of numbers as programs and spreadsheets save them, below any titles and headers. Blanks,
/// commas or semicolons separate the cells. Quotes, brackets, statements and the rows' labels are
/// left out. The first block of text shows the layout.
class Table {
 public:
  /// Only among `values` can a comma between digits be in doubt.
  enum class Holds { values, rows, triplets };

  struct Row {
    /// At least one, valid until the next row is read.
    Cells cells;
    /// How many of them their brackets or colon mark as indices, as in "[3] x" or "(3, 1) x".
    Count marked = 0;
    /// Whether the line starts with "row 3:" or "[row 3]". That number is the first cell.
    bool names_row = false;
    /// Whether it is the rows, columns and entries that Octave gives in comments.
    bool is_size = false;
  };

  /// Reads past the titles and headers. `comments` are those that the reader has already passed.
  Table(LineReader& reader, Holds holds, std::string_view comments = {});

  /// Returns null at the end.
  const Row* next_row();

  /// Takes either decimal mark, but not both in one file.
  Scalar value(const Lines& place, std::string_view cell);

  /// Refuses the values so far if each of their commas may separate thousands.
  void check_commas() const;

  /// Whether "row" has been named, so that pairs of a column and a value follow.
  [[nodiscard]] bool has_pairs() const { return has_pairs_; }

  /// The words of the last line that was taken for a title or a header, in lower case.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Names that line, to end a message about too few rows. It may be empty.
  [[nodiscard]] const std::string& heading_note() const { return heading_note_; }

 private:
  /// Returns the line without its brackets, and with blanks between its cells, if it has any.
  std::optional<std::string_view> unwrap(std::string_view line);
  [[nodiscard]] bool is_heading(std::string_view line) const;
  std::string read_headings();

  LineReader& reader_;
  Holds holds_;
  /// ' ' stands for any blanks.
  char separator_ = ' ';
  bool has_labels_ = false;
  bool has_pairs_ = false;
  bool is_in_brackets_ = false;
  std::vector<std::string> names_;
  std::string heading_note_;
  /// The row of Octave's sizes, until it is read.
  std::string size_;

  Row row_;
  std::string unwrapped_;
  Count rows_read_ = 0;

  Count commas_ = 0;
  Count points_ = 0;
  /// The commas that may separate thousands.
  Count groups_ = 0;
  std::string first_comma_;
};

}  // namespace cholfact
