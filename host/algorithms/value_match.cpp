#include "algorithms/value_match.hpp"

#include <array>

#include "support/checks.hpp"
#include "support/scramble.hpp"

namespace cholfact {

bool is_factor_of(const FactoredMatrix& matrix) {
  // Cholesky's own is under 1e-14.
  constexpr double most_backward_error = 1e-12;
  const auto& [processes, own, a, factor, is_signed] = matrix;
  const Index rows = own.rows.size();
  std::array<std::vector<Scalar>, 5> vectors;
  processes.together([&] {
    for (std::vector<Scalar>& vector : vectors) vector.resize(rows);
  });
  auto& [diagonal, scales, b, x, r] = vectors;
  a.copy_diagonal(diagonal);
  if (processes.any(!std::ranges::all_of(diagonal, is_good_pivot))) return false;
  for (Index i = 0; i < rows; ++i) {
    scales[i] = std::sqrt(diagonal[i]);
    // No two are alike, so that changes within a row do not cancel.
    x[i] = (1 + std::ldexp(scramble(own.rows.begin + i) >> 11, -53)) / scales[i];
  }
  a.residual(nullptr, x.data(), b.data());
  if (processes.any(find_non_finite(b) >= 0)) return false;
  factor.solve(System::a, {b.data(), rows}, {x.data(), rows});
  a.residual(b.data(), x.data(), r.data());
  a.sum_magnitudes(scales.data(), diagonal, b);

  std::array<double, 3> norms{};
  auto& [of_r, of_a, of_x] = norms;
  for (Index i = 0; i < rows; ++i) {
    of_r = std::max(of_r, std::abs(r[i]) / scales[i]);
    of_a = std::max(of_a, b[i]);
    of_x = std::max(of_x, std::abs(x[i]) * scales[i]);
  }
  processes.keep_largest(norms);
  return of_r <= most_backward_error * of_a * of_x;
}

}  // namespace cholfact
