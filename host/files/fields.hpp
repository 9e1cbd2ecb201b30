#pragma once

#include <string_view>

#include "files/line_reader.hpp"

namespace cholfact {

/// Takes the blank-separated fields of one line in turn. A field that is not what was asked for is
/// refused through the reader, so the error names the file and the line.
class Fields {
 public:
  Fields(const LineReader& reader, std::string_view line);

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] bool is_comment() const { return rest_.starts_with('%'); }

  /// The next field, or an empty one at the end of the line.
  std::string_view word();

  /// A whole number from 0 to `largest`; `what` names it in errors.
  Count count(const char* what, Count largest);

  /// A finite real number.
  Scalar value();

  void expect_end();

 private:
  void skip_blanks();

  const LineReader* reader_;
  std::string_view rest_;
};

/// A field as messages show it: in quotes, shortened, and without control characters.
std::string quote(std::string_view field);

}  // namespace cholfact
