#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "support/text.hpp"

namespace cholfact {

/// How many of the numbers below `size` pass the test. Sums of one byte vectorize best.
template <class Test>
Count count_where(Count size, const Test& test) {
  constexpr Count stretch = 240;
  Count total = 0;
  for (Count begin = 0; begin < size; begin += stretch) {
    std::uint8_t sum = 0;
    for (Count i = begin; i < std::min(begin + stretch, size); ++i) sum += test(i);
    total += sum;
  }
  return total;
}

/// Takes the lines of a part of a file in turn, and knows their numbers.
class Lines {
 public:
  Lines(std::string_view file_name, std::string_view characters, Count lines_before)
      : name_(file_name),
        unread_(characters),
        number_(lines_before),
        lacks_end_(!characters.ends_with('\n')) {}

  /// The next line without its end, or nothing after the last.
  std::optional<std::string_view> next() {
    if (unread_.empty()) return std::nullopt;
    const std::string_view line = unread_.substr(0, unread_.find('\n'));
    unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
    ++number_;
    return line;
  }

  [[nodiscard]] std::string_view unread() const { return unread_; }

  [[nodiscard]] Count count_unread() const {
    if (unread_.empty()) return 0;
    return 1 + count_where(std::ssize(unread_) - 1, [&](Count i) { return unread_[i] == '\n'; });
  }

  /// That of the latest line, from 1.
  [[nodiscard]] Count number() const { return number_; }

  /// Whether the latest line stops without its end, as a file's last may.
  [[nodiscard]] bool is_unfinished() const { return unread_.empty() && lacks_end_; }

  [[nodiscard]] const Lines& place() const { return *this; }

  /// Throws an error that names the file and the latest line.
  template <class... Parts>
  [[noreturn, gnu::noinline]] void refuse_as(ErrorKind kind, const Parts&... parts) const {
    fail(kind, name_, number_ > 0 ? text(", line ", number_) : "", ": ", parts...);
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    refuse_as(ErrorKind::bad_input, parts...);
  }

 private:
  std::string_view name_;
  std::string_view unread_;
  Count number_;
  bool lacks_end_;
};

}  // namespace cholfact
