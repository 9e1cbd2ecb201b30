#pragma once

#include <future>

#include "arguments.hpp"
#include "console.hpp"

namespace cholfact::cli {

struct Inputs {
  /// The memory of A, b and x, and of the check of x.
  [[nodiscard]] Count bytes() const;

  SymmetricMatrix a;
  /// Has no columns unless the user gave right-hand sides.
  DenseMatrix b;
  Options options;
  std::vector<Index> schur_rows{};  // NOLINT(readability-redundant-member-init)
};

/// Reads the files that the arguments name. A GPU may start meanwhile. Without a matrix, the
/// right-hand sides are left for later.
Inputs read_inputs(const Arguments& arguments, Console& console, std::future<void>& gpu_starting);

DenseMatrix read_right_hand_sides(const Arguments& arguments, Index n, Console& console);

/// A * ones or, since those are often null, A * (sin 1, sin 2, ...) for a singular A. It throws if
/// that overflows.
DenseMatrix default_right_hand_side(const SymmetricMatrix& a, bool is_singular, int threads);

}  // namespace cholfact::cli
