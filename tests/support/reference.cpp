#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cholfact::test {
namespace {

Square zeros(std::size_t n) {
  return {n, std::vector<Scalar>(n)};
}

std::vector<Scalar> flatten(const Square& square) {
  std::vector<Scalar> values;
  for (const auto& row : square) values.insert(values.end(), row.begin(), row.end());
  return values;
}

}  // namespace

Square to_square(const SymmetricMatrix& a, const Permutation& permutation) {
  const Permutation position = inverse(permutation);
  Square square = zeros(a.n);
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      square[position[a.rows[p]]][position[j]] = a.values[p];
      square[position[j]][position[a.rows[p]]] = a.values[p];
    }
  }
  return square;
}

Square reference_pattern(SymmetricMatrix a, const Permutation& permutation) {
  a.values.assign(a.rows.size(), 1);
  Square l = to_square(a, permutation);
  for (Index i = 0; i < a.n; ++i) {
    std::fill(l[i].begin() + i, l[i].end(), 0);
    l[i][i] = 1;
    for (Index j = 0; j < i; ++j) {
      for (Index k = 0; k < j && l[i][j] == 0; ++k) l[i][j] = l[i][k] * l[j][k];
    }
  }
  return l;
}

Square reference_cholesky(const Square& a) {
  Square l = zeros(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      Scalar sum = 0;
      for (std::size_t k = 0; k < j; ++k) sum += l[i][k] * l[j][k];
      l[i][j] = i == j ? std::sqrt(a[i][j] - sum) : (a[i][j] - sum) / l[j][j];
    }
  }
  return l;
}

double reference_logdet(const SymmetricMatrix& a) {
  const Square l = reference_cholesky(to_square(a, identity_permutation(a.n)));
  double sum = 0;
  for (Index j = 0; j < a.n; ++j) sum += 2 * std::log(l[j][j]);
  return sum;
}

Square to_square(const HostPanels& factor) {
  const AssemblyTree& tree = *factor.tree;
  Square l = zeros(tree.n());
  for (Index f = 0; f < tree.front_count(); ++f) {
    const Supernode& front = tree.fronts[f];
    for (Index j = 0; j < front.width; ++j) {
      for (Index i = j; i < front.height(); ++i) {
        l[tree.row_at(f, i)][front.first_column + j] = factor.entry(f, i, j);
      }
    }
  }
  return l;
}

double relative_difference(const std::vector<Scalar>& actual, const std::vector<Scalar>& expected) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return infinity;
  double difference = 0;
  double largest = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i] - expected[i])) return infinity;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return difference / largest;
}

double relative_difference(const Square& actual, const Square& expected) {
  return relative_difference(flatten(actual), flatten(expected));
}

}  // namespace cholfact::test
