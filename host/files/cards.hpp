#pragma once

#include <vector>

#include "files/fortran_format.hpp"
#include "files/line_reader.hpp"

namespace cholfact {

/// Takes the numbers of a file that Fortran formats lay out, a section at a time. Fields are cut by
/// column, since they may run together. Some programs, SciPy among them, write other widths than
/// they declare; such a line is split at its blanks if that gives the right number of fields.
class Cards {
 public:
  /// The reader must outlive this object.
  explicit Cards(LineReader& reader) : reader_(reader) {}

  /// Starts a section of `count` numbers on a new line. `what` names them, in the plural. The
  /// format must last as long as the section.
  void start(const FortranFormat& format, Count count, const char* what);

  /// The next field, without blanks around it.
  std::string_view field();

  Scalar value();

  /// The section's format, and its first line on which that implied a missing decimal point, or 0.
  [[nodiscard]] const FortranFormat& format() const { return *format_; }
  [[nodiscard]] Count first_implied_point() const { return first_implied_point_; }

 private:
  void read_line();
  /// Returns whether every field stands in its columns.
  bool cut_by_column(std::string_view line, Count count);
  void split_at_blanks(std::string_view line);

  LineReader& reader_;
  const FortranFormat* format_ = nullptr;
  const char* what_ = "";
  Count declared_ = 0;
  /// On the lines before the current one.
  Count earlier_ = 0;
  std::vector<std::string_view> fields_;
  std::size_t taken_ = 0;
  bool by_column_ = false;
  Count first_implied_point_ = 0;
};

}  // namespace cholfact
