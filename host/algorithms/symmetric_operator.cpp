#include "algorithms/symmetric_operator.hpp"

#include <algorithm>

#include "support/checks.hpp"

namespace cholfact {
namespace {

/// Waking a thread takes about as long as these do.
constexpr Count entries_per_thread = 1 << 15;

/// With both factors scaled by this, no sum of 2^31 products can overflow.
constexpr int safe_exponent = -540;

}  // namespace

SymmetricOperator::SymmetricOperator(const Processes& processes, Index rows, Count entries,
                                     Scalar shift, int threads)
    : processes_(processes),
      shift_(shift),
      team_(static_cast<int>(std::clamp<Count>(entries / entries_per_thread, 1, threads))),
      sums_(rows) {}

template <class Visit>
void SymmetricOperator::for_each_residual(const Scalar* b, const Scalar* x, Scaling scaling,
                                          const Visit& visit) {
  sum_rows({Term::Kind::product, scaling}, x, sums_);
  const int exponent = scaling.of_a + scaling.of_x;
  team_.for_each_piece({0, static_cast<Index>(sums_.size())}, rows_per_task, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      DoubleDouble sum = sums_[i];
      if (const Scalar shift = shift_of(i); shift != 0) {
        sum.add_product(std::ldexp(shift, scaling.of_a), std::ldexp(x[i], scaling.of_x));
      }
      if (b != nullptr) sum += exponent == 0 ? -b[i] : -std::ldexp(b[i], exponent);
      visit(i, -sum.rounded());
    }
  });
}

void SymmetricOperator::residual(const Scalar* b, const Scalar* x, Scalar* r, Scaling scaling) {
  for_each_residual(b, x, scaling, [r](Index i, Scalar r_i) { r[i] = r_i; });
  if (!processes_.any(find_non_finite({r, sums_.size()}) >= 0)) return;
  // What underflows at this scale is far below the rounding of the terms that overflowed.
  const int exponent = scaling.of_a + scaling.of_x - 2 * safe_exponent;
  for_each_residual(b, x, {safe_exponent, safe_exponent}, [&](Index i, Scalar r_i) {
    if (!std::isfinite(r[i])) r[i] = std::ldexp(r_i, exponent);
  });
}

bool SymmetricOperator::copy_diagonal(std::span<Scalar> diagonal) {
  sum_rows({Term::Kind::diagonal}, nullptr, sums_);
  team_.for_each_piece({0, static_cast<Index>(diagonal.size())}, rows_per_task, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) diagonal[i] = sums_[i].rounded() + shift_of(i);
  });
  return std::ranges::count(diagonal, 0) > 0;
}

void SymmetricOperator::sum_magnitudes(const Scalar* scales, std::span<const Scalar> diagonal,
                                       std::span<Scalar> sums) {
  sum_rows({Term::Kind::magnitude}, scales, sums_);
  team_.for_each_piece({0, static_cast<Index>(sums.size())}, rows_per_task, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      sums[i] = sums_[i].rounded();
      if (shift_of(i) == 0) continue;
      sums[i] +=
          (std::abs(diagonal[i]) - std::abs(diagonal[i] - shift_of(i))) / scales[i] / scales[i];
    }
  });
}

void MatrixOperator::sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) {
  add_terms(term, x, sums, [&](Range rows, const auto& visit) {
    for (Index j = 0; j < rows.end; ++j) {
      const Count first = a_.column_start[j];
      const auto column = std::span(a_.rows).subspan(first, a_.column_start[j + 1] - first);
      const Range wanted = find_within(column, {rows.begin, j < rows.begin ? rows.end : a_.n});
      for (Index k = wanted.begin; k < wanted.end; ++k) visit(column[k], j, a_.values[first + k]);
    }
  });
}

}  // namespace cholfact
