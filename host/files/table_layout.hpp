#pragma once

#include <string>
#include <vector>

#include "files/line_reader.hpp"

namespace cholfact {

using Cells = std::vector<std::string_view>;

/// How a plain table is laid out, as its first block of text shows.
class TableLayout {
 public:
  /// What a comma between two digits may be, if nothing in the file tells.
  enum class Comma { separator, unknown };

  /// Reads past the title and header lines. Refuses a table whose commas are ambiguous.
  TableLayout(LineReader& reader, Comma comma);

  /// Splits the next line that has any cells, and returns whether there was one. Quotes, empty
  /// cells at the end and the row's label are left out, and at least one cell remains.
  bool next_row(LineReader& reader, Cells& cells) const;

  /// Whether a semicolon separates the cells, as it does where the comma is the decimal mark.
  [[nodiscard]] bool has_semicolons() const { return separator_ == ';'; }

  /// Names the last line that was taken for a title or a header, to end a message about too few
  /// rows. It may be empty.
  [[nodiscard]] const std::string& heading_note() const { return heading_note_; }

 private:
  /// ' ' stands for any blanks.
  char separator_ = ' ';
  bool has_labels_ = false;
  std::string heading_note_;
};

}  // namespace cholfact
