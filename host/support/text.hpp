#pragma once

#include <iomanip>
#include <locale>
#include <sstream>
#include <string>

#include "cholfact/error.hpp"
#include "support/numbering.hpp"

namespace cholfact {

/// Joins the parts as a stream prints them, whatever the program's locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);
  stream.imbue(std::locale::classic());
  stream << std::setprecision(17);
  (stream << ... << parts);
  return stream.str();
}

/// Every language shows these messages, so they name no function or option as one of them spells
/// it.
template <class... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, text(parts...));
}

[[noreturn]] inline void fail_without_analysis() {
  fail(ErrorKind::other, "there is no analysis: a pattern must be analysed first");
}

}  // namespace cholfact
