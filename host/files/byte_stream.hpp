#pragma once

#include <string>
#include <string_view>

#include "cholfact/error.hpp"

namespace cholfact {

/// Why a file's text ends early. Streams do not count lines, so their reader words the error.
struct TextFault {
  std::string cause;
  ErrorKind kind = ErrorKind::bad_input;
  /// Whether the line after those that were delivered is to blame.
  bool in_next_line = false;
};

/// Bytes that can be read once: a file's, or what another stream holds packed or encoded. A fault
/// is thrown as a TextFault.
class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  /// Returns the number of bytes, which is less than `size` only at the end.
  Count read(char* to, Count size) {
    const auto early = static_cast<Count>(ahead_.copy(to, size));
    ahead_.erase(0, early);
    return early == size ? size : early + fetch(to + early, size - early);
  }

  /// What `read` would give. It is valid until the next call.
  std::string_view peek(Count size) {
    if (const Count held = std::ssize(ahead_); held < size) {
      ahead_.resize(size);
      ahead_.resize(held + fetch(ahead_.data() + held, size - held));
    }
    return std::string_view(ahead_).substr(0, size);
  }

  /// Passes over bytes that `peek` has shown.
  void drop(Count size) { ahead_.erase(0, size); }

 private:
  /// As `read`.
  virtual Count fetch(char* to, Count size) = 0;

  std::string ahead_;
};

}  // namespace cholfact
