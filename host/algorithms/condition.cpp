#include <algorithm>
#include <array>
#include <limits>

#include "algorithms/accuracy.hpp"
#include "algorithms/guides.hpp"
#include "factor/blas.hpp"
#include "support/buffer.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

constexpr double largest = std::numeric_limits<double>::max();

/// x = S A^-1 S x, for the diagonal matrix S of the scales. Returns false if that overflows.
bool apply_inverse(const FactoredMatrix& matrix, std::span<const Scalar> scales,
                   std::span<Scalar> x) {
  const auto scale = [&] { std::ranges::transform(x, scales, x.begin(), std::multiplies()); };
  const Vectors in_place{x.data(), matrix.own.rows.size()};
  scale();
  const std::exception_ptr failure =
      attempt([&] { matrix.factor.solve(System::a, in_place, in_place); });
  scale();
  if (matrix.processes.any(find_non_finite(x) >= 0)) return false;
  if (failure) std::rethrow_exception(failure);
  return true;
}

/// The 1-norm of S A^-1 S.
double norm_of_inverse(const FactoredMatrix& matrix, std::span<const Scalar> scales) {
  const Processes& processes = matrix.processes;
  const Index n = processes.leads() ? matrix.own.n : 0;
  // The order of BLAS's sums depends on the alignment, and the estimate's bits are to repeat.
  Buffer whole;
  Buffer best;
  std::vector<int> signs;
  std::vector<Scalar> x;
  processes.together([&] {
    whole = Buffer(n, "the condition estimate");
    best = Buffer(n, "the condition estimate");
    signs.resize(n);
    x.resize(scales.size());
  });
  const auto whole_bytes = std::as_writable_bytes(std::span(whole.data(), n));

  const SerialBlas serial_blas;
  std::array<int, 3> state{};
  double norm = 0;
  for (int wants_product = 0;;) {
    if (processes.leads()) {
      dlacn2_(&n, best.data(), whole.data(), signs.data(), &norm, &wants_product, state.data());
    }
    if (!processes.any(wants_product != 0)) break;
    processes.scatter_bytes(whole_bytes, std::as_writable_bytes(std::span(x)));
    if (!apply_inverse(matrix, scales, x)) return largest;
    processes.gather_bytes(std::as_bytes(std::span(x)),
                           [&whole_bytes](std::size_t /*bytes*/) { return whole_bytes; });
  }
  processes.keep_largest({&norm, 1});
  return norm;
}

}  // namespace

Condition estimate_condition(const FactoredMatrix& matrix) {
  if (matrix.own.n == 0) return {};
  const Processes& processes = matrix.processes;
  const Range rows = matrix.own.rows;
  std::vector<Scalar> diagonal;
  std::vector<Scalar> row_sums;
  std::vector<Scalar> roots;
  std::vector<Scalar> uniform;
  processes.together([&] {
    diagonal.resize(rows.size());
    row_sums.resize(rows.size());
    roots.resize(rows.size());
    uniform.resize(rows.size());
  });
  matrix.a.copy_diagonal(diagonal);
  if (matrix.is_signed) find_row_norms(matrix.a, diagonal, uniform, row_sums);
  processes.together([&] {
    for (Index i = 0; i < rows.size(); ++i) {
      if (!matrix.is_signed && diagonal[i] <= 0) {
        fail(ErrorKind::bad_input, "this is not the matrix that was factored: the diagonal of row ",
             numbered(rows.begin + i), " is not positive");
      }
      roots[i] = std::sqrt(matrix.is_signed ? row_sums[i] : diagonal[i]);
    }
  });
  // One scale for all rows leaves the condition as it is, and keeps the vectors within range.
  double largest_root = infinity_norm(roots);
  processes.keep_largest({&largest_root, 1});
  std::ranges::fill(uniform, largest_root);

  // That of S^-1 A S^-1, from this process's rows.
  const auto condition_under = [&](std::span<const Scalar> scales) {
    matrix.a.sum_magnitudes(scales.data(), diagonal, row_sums);
    const double of_inverse = norm_of_inverse(matrix, scales);
    return std::clamp(infinity_norm(row_sums) * of_inverse, 1.0, largest);
  };
  std::array conditions{condition_under(uniform), condition_under(roots)};
  processes.keep_largest(conditions);
  return {conditions[0], conditions[1]};
}

}  // namespace cholfact
