#include "algorithms/symmetric_operator.hpp"

#include <algorithm>

namespace cholfact {

void SymmetricOperator::multiply(const Scalar* x, std::span<Wide> y) {
  sum_rows(Term::product, x, y);
  for (std::size_t i = 0; shift_ != 0 && i < y.size(); ++i) y[i] += Wide{shift_} * x[i];
}

void SymmetricOperator::copy_diagonal(std::span<Wide> diagonal) {
  sum_rows(Term::diagonal, nullptr, diagonal);
  for (Wide& entry : diagonal) entry += shift_;
}

void SymmetricOperator::sum_magnitudes(const Scalar* scales, std::span<const Wide> diagonal,
                                       std::span<Wide> sums) {
  sum_rows(Term::magnitude, scales, sums);
  for (std::size_t i = 0; shift_ != 0 && i < sums.size(); ++i) {
    sums[i] += (std::abs(diagonal[i]) - std::abs(diagonal[i] - shift_)) / scales[i] / scales[i];
  }
}

void MatrixOperator::sum_rows(Term term, const Scalar* x, std::span<Wide> sums) {
  std::ranges::fill(sums, 0);
  add_terms(term, x, sums.data(), [&](const auto& visit) {
    for (Index j = 0; j < a_.n; ++j) {
      for (Count p = a_.column_start[j]; p < a_.column_start[j + 1]; ++p) {
        visit(a_.rows[p], j, a_.values[p]);
      }
    }
  });
}

}  // namespace cholfact
