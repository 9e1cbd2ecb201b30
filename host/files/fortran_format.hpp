#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/spelling.hpp"
#include "support/view.hpp"

namespace cholfact {

/// How a Fortran format, such as (16I5), (1P,3D24.15) or (4(1X,E19.12)), lays out a line of
/// numbers.
struct FortranFormat {
  /// As the file spells it, for messages.
  std::string source;
  /// The columns of each field, from 0. There is at least one.
  std::vector<Range> fields;
  Notation notation;
};

/// Returns nothing for a format that is malformed, or holds more than numbers and blanks.
std::optional<FortranFormat> parse_fortran_format(std::string_view source);

}  // namespace cholfact
