#pragma once

#include <zlib.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace cholfact {

/// How messages name the input at `path`.
std::string input_name(const std::string& path);

/// Reads a plain or gzipped text file, or standard input for "-", a line at a time.
class LineReader {
 public:
  explicit LineReader(const std::string& path);

  /// The next line without its end, valid until the next call; nothing at the end of the file.
  std::optional<std::string_view> next();

  /// Throws a bad-input error that names the file and the latest line.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorKind::bad_input, name_, line_ > 0 ? text(", line ", line_) : "", ": ", parts...);
  }

 private:
  /// Moves the unread text to the front and reads more. Returns whether there was more.
  bool refill();

  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  std::string name_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::vector<char> buffer_;
  std::string_view unread_;
  Count line_ = 0;
};

}  // namespace cholfact
