#pragma once

#include "cholfact/types.hpp"

namespace cholfact {

/// While this lives, the calling thread's messages count rows and columns from the base of the
/// caller's arrays. Otherwise they count from 1, as files do. The pool's threads take it over for
/// the loops that this one starts.
class Numbering {
 public:
  explicit Numbering(int base);
  Numbering(const Numbering&) = delete;
  Numbering& operator=(const Numbering&) = delete;
  ~Numbering();

  [[nodiscard]] static int base();

 private:
  int before_;
};

/// What a message calls the row or column that the code counts from 0.
inline Count numbered(Count index) {
  return index + Numbering::base();
}

}  // namespace cholfact
