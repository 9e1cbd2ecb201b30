#include "support/hard_problems.hpp"

#include <cmath>

namespace cholfact::test {

SymmetricMatrix spring_chain(Index n, Scalar ground, const std::vector<Scalar>& springs) {
  SymmetricMatrix a;
  a.n = n;
  Scalar before = ground;
  for (Index j = 0; j < n; ++j) {
    const Scalar after = j + 1 < n ? springs[j % springs.size()] : 0;
    a.rows.push_back(j);
    a.values.push_back(before + after);
    if (j + 1 < n) {
      a.rows.push_back(j + 1);
      a.values.push_back(-after);
    }
    a.column_start.push_back(std::ssize(a.rows));
    before = after;
  }
  return a;
}

SymmetricMatrix badly_scaled(SymmetricMatrix a, int range) {
  const auto power = [&](Index row) {
    return static_cast<int>(Count{row} * 7919 % (2 * range + 1)) - range;
  };
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      a.values[p] = std::ldexp(a.values[p], power(a.rows[p]) + power(j));
    }
  }
  return a;
}

SymmetricMatrix without_diagonal(SymmetricMatrix a, Index row) {
  a.rows.erase(a.rows.begin() + a.column_start[row]);
  a.values.erase(a.values.begin() + a.column_start[row]);
  for (Index j = row + 1; j <= a.n; ++j) --a.column_start[j];
  return a;
}

SymmetricMatrix with_entry_moved(SymmetricMatrix a, Index column) {
  ++a.rows[a.column_start[column + 1] - 1];
  return a;
}

SymmetricMatrix grid_with_dense_rows(Index side, Index count, Index degree) {
  const Index n = side * side;
  Edges edges;
  for (Index i = 0; i < n; ++i) {
    if (i % side > 0) edges.emplace_back(i, i - 1);
    if (i >= side) edges.emplace_back(i, i - side);
  }
  Random random(1);
  for (Index k = 0; k < count; ++k) {
    for (Index d = 0; d < degree; ++d) edges.emplace_back(k * (n / count), random() % n);
  }
  return matrix_with(n, edges);
}

}  // namespace cholfact::test
