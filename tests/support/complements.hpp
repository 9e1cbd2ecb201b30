#pragma once

#include "support/inverses.hpp"
#include "support/reference.hpp"

namespace cholfact::test {

/// The Schur complement by dense elimination, column after column.
inline std::vector<Scalar> reference_complement(const SymmetricMatrix& a,
                                                const std::vector<Index>& kept) {
  Permutation order = identity_permutation(a.n);
  std::erase_if(order, [&](Index row) { return std::ranges::count(kept, row) > 0; });
  const std::size_t first = order.size();
  order.insert(order.end(), kept.begin(), kept.end());
  Square s = to_square(a, order);
  for (std::size_t k = 0; k < first; ++k) {
    for (std::size_t i = k + 1; i < s.size(); ++i) {
      const Scalar multiple = s[i][k] / s[k][k];
      for (std::size_t j = k + 1; j < s.size() && multiple != 0; ++j) s[i][j] -= multiple * s[k][j];
    }
  }
  std::vector<Scalar> result;
  for (const std::vector<Scalar>& row : std::span(s).subspan(first))
    result.insert(result.end(), row.begin() + static_cast<Count>(first), row.end());
  return result;
}

inline std::vector<Index> some_rows(Index n, Index count) {
  std::vector<Index> rows = random_permutation(n, 5);
  rows.resize(count);
  return rows;
}

/// Checks the complement, and both half solves for a known solution. The solver has these rows of
/// A, and gets the complement if it `leads`.
template <class AnySolver>
void expect_complement(AnySolver& solver, const SymmetricMatrix& a, const std::vector<Index>& kept,
                       Range rows, bool leads = true) {
  const auto m = static_cast<Index>(kept.size());
  const std::vector<Scalar> expected = reference_complement(a, kept);
  DenseMatrix s = padded({m, m, std::vector<Scalar>(expected.size(), NAN)}, 1);
  solver.schur_complement({s.values.data(), m, m, m + 1});
  EXPECT_TRUE(!leads || relative_difference(rows_of(s, {0, m}).values, expected) <= 1e-12);
  EXPECT_EQ(s.values.back(), -7);

  const DenseMatrix x = random_vectors(a.n, 2);
  const DenseMatrix b = multiply(a, x);
  DenseMatrix half = solved(solver, System::condense, rows_of(b, rows));
  const Scalar size = std::ranges::max(b.values);
  for (Count j = 0; j < x.columns; ++j) {
    for (Count i = 0; i < m; ++i) {
      if (!rows.contains(kept[i])) continue;
      Scalar product = 0;
      for (Index k = 0; k < m; ++k) product += expected[i * m + k] * x.values[j * a.n + kept[k]];
      EXPECT_NEAR(std::exchange(half.values[j * rows.size() + kept[i] - rows.begin],
                                x.values[j * a.n + kept[i]]),
                  product, 1e-11 * std::abs(size));
    }
  }
  EXPECT_LE(
      relative_difference(solved(solver, System::expand, half).values, rows_of(x, rows).values),
      1e-10);
}

}  // namespace cholfact::test
