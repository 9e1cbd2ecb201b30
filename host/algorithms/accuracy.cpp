#include "algorithms/accuracy.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "algorithms/wide_product.hpp"
#include "factor/blas.hpp"
#include "support/buffer.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

constexpr double largest = std::numeric_limits<double>::max();

/// sqrt(a_ii) for each row.
std::vector<Scalar> diagonal_roots(const SymmetricMatrix& a) {
  std::vector<Scalar> roots(a.n);
  for (Index j = 0; j < a.n; ++j) {
    const Count first = a.column_start[j];
    if (first == a.column_start[j + 1] || a.rows[first] != j || a.values[first] <= 0) {
      fail(ErrorKind::bad_input, "this is not the matrix that was factored: the diagonal of row ",
           j + 1, " is not positive");
    }
    roots[j] = std::sqrt(a.values[first]);
  }
  return roots;
}

/// The 1-norm of S A^-1 S, for the diagonal matrix S of the scales, by Hager and Higham's method.
double norm_of_inverse(std::span<const Scalar> scales, const SolveInPlace& solve) {
  const auto n = static_cast<int>(scales.size());
  // The order of BLAS's sums depends on the alignment, and the estimate's bits are to repeat.
  const Buffer storage(n, "the condition estimate");
  const Buffer best(n, "the condition estimate");
  const std::span<Scalar> x(storage.data(), n);
  std::vector<int> signs(n);
  std::array<int, 3> state{};
  const auto scale = [&] { std::ranges::transform(x, scales, x.begin(), std::multiplies()); };
  const SerialBlas serial_blas;
  double norm = 0;
  for (int wants_product = 0;;) {
    dlacn2_(&n, best.data(), x.data(), signs.data(), &norm, &wants_product, state.data());
    if (wants_product == 0) return norm;
    scale();
    try {
      solve(x);
    } catch (const Error&) {
      // A solution that overflows is an answer here.
      if (find_non_finite(x) < 0) throw;
    }
    scale();
    if (find_non_finite(x) >= 0) return largest;
  }
}

/// That of S^-1 A S^-1.
double condition_of_scaled(const SymmetricMatrix& a, std::span<const Scalar> scales,
                           const SolveInPlace& solve) {
  std::vector<Wide> row_sums(a.n);
  for_each_entry(a, [&](Index i, Index j, Scalar value) {
    row_sums[i] += std::abs(value) / scales[i] / scales[j];
  });
  const Wide condition = infinity_norm(row_sums) * norm_of_inverse(scales, solve);
  return static_cast<double>(std::clamp<Wide>(condition, 1, largest));
}

}  // namespace

void check_factored_matrix(const SymmetricMatrix& a, Index n) {
  check_matrix(a);
  if (a.n != n) {
    fail(ErrorKind::bad_input, "the matrix has ", a.n, " rows but the factored one has ", n);
  }
  if (find_non_finite(a.values) >= 0) fail(ErrorKind::bad_input, "the matrix has NaN or infinity");
}

Condition estimate_condition(const SymmetricMatrix& a, const SolveInPlace& solve) {
  if (a.n == 0) return {};
  const std::vector<Scalar> roots = diagonal_roots(a);
  // One scale for all rows leaves the condition as it is, and keeps the vectors within range.
  const std::vector<Scalar> uniform(a.n, std::ranges::max(roots));
  return {condition_of_scaled(a, uniform, solve), condition_of_scaled(a, roots, solve)};
}

int refine_solution(const SymmetricMatrix& a, const DenseMatrix& b, DenseMatrix& x, int most_steps,
                    const SolveInPlace& solve) {
  check_vector_pair(x, b, a.n);
  if (most_steps < 0) fail(ErrorKind::bad_input, "most_steps must be at least 0");
  if (&x == &b) fail(ErrorKind::bad_input, "x must not be b");
  if (find_non_finite(x.values) >= 0) fail(ErrorKind::bad_input, "x has NaN or infinity");

  /// A column that still gains, and the size of its last correction.
  struct Open {
    Index column;
    Wide change;
  };
  std::vector<Open> open;
  for (Index j = 0; j < x.columns && a.n > 0; ++j) {
    open.push_back({j, std::numeric_limits<Wide>::infinity()});
  }

  int steps = 0;
  DenseMatrix corrections{a.n, 0, {}};
  for (; steps < most_steps && !open.empty(); ++steps) {
    corrections.values.clear();
    for (const Open& each : open) {
      for (const Wide r : wide_residual(a, column_of(x, each.column), column_of(b, each.column))) {
        corrections.values.push_back(static_cast<Scalar>(r));
      }
    }
    solve(corrections.values);

    Index next = 0;
    for (Open& each : open) {
      const std::span<Scalar> correction = column_of(corrections, next++);
      const std::span<Scalar> solution = column_of(x, each.column);
      const Wide change = infinity_norm(correction);
      // Corrections that do not shrink are the residual's rounding, or show that A is singular.
      const bool shrinks = change <= std::exchange(each.change, 0) / 2;
      if (!shrinks || change + infinity_norm(solution) > largest) continue;
      std::ranges::transform(solution, correction, solution.begin(), std::plus());
      if (change > std::numeric_limits<Scalar>::epsilon() * infinity_norm(solution)) {
        each.change = change;
      }
    }
    std::erase_if(open, [](const Open& each) { return each.change == 0; });
  }
  return steps;
}

}  // namespace cholfact
