#pragma once

#include <stdexcept>
#include <string>

#include "cholfact/types.hpp"

namespace cholfact {

enum class ErrorKind {
  /// A file, matrix or argument that cannot be used.
  bad_input,
  not_positive_definite,
  /// Memory, disk or a required GPU is missing, or a limit is passed.
  resource,
  /// A call out of order, or a fault of the device or of a library.
  other,
  /// For Options::on_progress to throw.
  cancelled,
  /// A solve has not reached Options::accuracy, as when a singular system has no solution. x holds
  /// the best that was found. Or a factorization without pivoting has overflowed.
  inaccurate,
};

/// What the library throws, apart from std::bad_alloc. Messages count rows and columns from the
/// base of the caller's arrays. For a file or a SymmetricMatrix they count from 1, as files do.
class CHOLFACT_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, Index row = -1)
      : std::runtime_error(message), kind_(kind), row_(row) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

  /// The row of A, counted from 0, whose pivot was not positive; -1 for other kinds of error.
  [[nodiscard]] Index row() const noexcept { return row_; }

 private:
  ErrorKind kind_;
  Index row_;
};

}  // namespace cholfact
