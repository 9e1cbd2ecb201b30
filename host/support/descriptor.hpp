#pragma once

#include <string>
#include <string_view>

#include "cholfact/types.hpp"

namespace cholfact {

/// An open file. Its calls go on after a signal, and wait for a pipe that has been made
/// non-blocking. Those that fail leave the cause in errno.
class Descriptor {
 public:
  Descriptor() = default;
  /// As open(2).
  Descriptor(const std::string& path, int flags);
  static Descriptor copy_of(int number);

  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

  /// These two return the bytes read, which are fewer than `size` only at the end, or -1.
  [[nodiscard]] Count read(char* to, Count size) const;
  [[nodiscard]] Count read_at(Count offset, char* to, Count size) const;

  /// These return whether they succeeded.
  [[nodiscard]] bool write(std::string_view bytes) const;
  [[nodiscard]] bool write_at(Count offset, std::string_view bytes) const;
  [[nodiscard]] bool sync() const;
  bool close();

 private:
  int number_ = -1;
};

}  // namespace cholfact
